"""Hosts' events into the archive: cursors, redaction and the derived indexes."""
