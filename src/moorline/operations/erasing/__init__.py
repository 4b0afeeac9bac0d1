"""This package holds the four ways to erase something. Each ends in the gateway's eraser."""
