"""These modules write what an agent is given at a session's start and after a compaction."""
