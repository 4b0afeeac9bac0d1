"""The four ways in which something comes to be erased. Each ends in the gateway's eraser."""
