"""These modules read memory, for search, resolve, check, relay, ask and the injected text."""
