"""This module runs every way of finding a credential."""

from collections.abc import Iterator

from moorline.text.secrets import (
    blocks,
    cues,
    formats,
    named,
    pairs,
    phrases,
    places,
    prose,
    tables,
)
from moorline.text.secrets.sieve import Sieve
from moorline.text.secrets.values import Secret

_SHORTEST_TEXT = 8
_SIEVE = Sieve([*cues.ASCII_STEMS, *places.LITERALS, *pairs.LITERALS, *phrases.WALLET_CUES])


def find(raw: bytes) -> list[Secret]:
    """Returns them in order, without overlaps. Of two that start together, a format wins."""
    if len(raw) < _SHORTEST_TEXT:
        return []
    lower = raw.lower()
    held = _SIEVE.found_in(lower)
    found = [*formats.find(raw), *places.find(raw, lower, held), *_after_cues(raw, lower, held)]
    found += [*pairs.find(raw, lower, held), *blocks.in_manifests(raw)]
    found += phrases.recovery_phrases(raw, lower, held)
    merged: list[Secret] = []
    for secret in sorted(found, key=lambda secret: secret.start):
        if merged and secret.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(secret.end, merged[-1].end))
        else:
            merged.append(secret)
    return merged


def _after_cues(raw: bytes, lower: bytes, held: set[bytes]) -> Iterator[Secret]:
    for stem in cues.stems_in(lower, held):
        start = lower.find(stem)
        while start >= 0:
            position = start + len(stem)
            if name := cues.name_at(raw, start, position):
                position = name.end
                for secret in _of_name(raw, lower, name):
                    position = max(position, secret.end)
                    yield secret
                # A table may have several such columns, so the search stays in its heading.
                yield from tables.under(raw, name) or tables.inserted(raw, name)
            start = lower.find(stem, position)


def _of_name(raw: bytes, lower: bytes, name: cues.Name) -> list[Secret]:
    found = named.after(raw, lower, name) or blocks.within(raw, name) or prose.around(raw, name)
    return found + phrases.app_password(raw, name)
