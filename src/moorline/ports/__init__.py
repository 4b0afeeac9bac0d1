"""The ports are the ways in. Each parses a request, calls an operation and prints the reply."""
