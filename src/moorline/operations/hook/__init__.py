"""This package takes a host's hook from its payload to its reply."""
