"""Connecting hosts to moorline, and disconnecting them. A hook never imports this package."""
