"""This module checks the texts and days that a caller gives to an operation."""

from moorline.errors import Invalid
from moorline.text import days


def bounded(text: str, limit: int, what: str) -> str:
    if len(text) > limit:
        raise Invalid(
            f"{what} has {len(text):,} characters, over the limit of {limit:,}", "Shorten it"
        )
    return text.encode(errors="replace").decode().replace("\0", " ")


def between(since: str, until: str) -> tuple[float, float]:
    """Returns both ends in seconds. `until` includes its day, and an end not given is 0."""
    start = days.typed(since, "since")[0] if since else 0
    end = days.typed(until, "until")[1] if until else 0
    return start, end
