"""The text that is given to an agent at the start of a session and after a compaction."""
