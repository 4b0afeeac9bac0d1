"""Every way of finding a credential, put together."""

from collections.abc import Iterator

from moorline.text.secrets import cues, formats, named, places, prose
from moorline.text.secrets.values import Secret

_SHORTEST_TEXT = 8


def find(raw: bytes) -> list[Secret]:
    """In order and without overlaps. Of two that start together, a format names the kind."""
    if len(raw) < _SHORTEST_TEXT:
        return []
    lower = raw.lower()
    found = [*formats.find(raw), *places.find(raw, lower), *_after_cues(raw, lower)]
    merged: list[Secret] = []
    for secret in sorted(found, key=lambda secret: secret.start):
        if merged and secret.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(secret.end, merged[-1].end))
        else:
            merged.append(secret)
    return merged


def _after_cues(raw: bytes, lower: bytes) -> Iterator[Secret]:
    for stem in cues.stems_in(lower):
        start = lower.find(stem)
        while start >= 0:
            position = start + len(stem)
            if name := cues.name_at(raw, start, position):
                position = name.end
                for secret in named.after(raw, lower, name) or prose.around(raw, name):
                    position = max(position, secret.end)
                    yield secret
            start = lower.find(stem, position)
