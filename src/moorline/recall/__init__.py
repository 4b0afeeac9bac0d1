"""Reading memory: search, resolve, check, relay, the index, the card and ask."""
