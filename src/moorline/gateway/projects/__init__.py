"""Rule 3 decides which project a request is for, and who is calling."""
