"""Keeping memory true. These modules propose; the gateway checks and commits."""
