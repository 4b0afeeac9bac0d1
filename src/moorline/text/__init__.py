"""These modules hold pure functions on text."""
