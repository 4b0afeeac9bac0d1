"""This module gives imported notes their UUIDs."""

import uuid

AUTO_MEMORY = "claude-memory"  # the origin of a note that was a file of Claude Code's memory


def identity(*parts: object) -> str:
    """Returns a UUID that is the same each time that the same thing is imported."""
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"moorline:{parts!r}"))
