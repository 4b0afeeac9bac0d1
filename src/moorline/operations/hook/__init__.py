"""A host's hook, from its payload to its reply."""
