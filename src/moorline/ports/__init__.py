"""The ways in. Each parses a request, calls the gateway and prints the reply."""
