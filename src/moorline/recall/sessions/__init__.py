"""These modules find sessions, and tell what was said and done in them."""
