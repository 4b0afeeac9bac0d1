"""These modules keep memory true. They propose; the gateway checks and commits."""
