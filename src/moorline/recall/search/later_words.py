"""This module finds the later word on a hit's names: that one was replaced, removed or changed.

Sharing a name is not enough, since most later mentions add nothing. The name must be what the
later sentence says has changed.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from moorline.records import Event, Filters
from moorline.store.views import ArchiveView
from moorline.text import changes, everyday, names, passages, sentences, terms
from moorline.text.budget import clip
from moorline.text.changes import Change
from moorline.text.passages import PASSAGE_BITS

QUOTE_BYTES = 200
TYPED_CHARS = 400  # a longer message of the user's is likely to be a paste
_MOST_COINED, _MOST_WORDS = 6, 6
_RARE_PASSAGES, _RARE_SHARE = 40, 1 / 300  # a name in more passages than both is everywhere
_READ = 10  # of the passages that may state a change, the newest
_SHARED_WORDS = 2  # beside the name, for "it now does this" to be about the same matter
# This follows the name, as in "Renamed `id` to `key` in `load_user`".
_IN_ONE_PLACE = r"[()`]*(?: to `[^`]+`| [a-z]+)? (?:in|from) (?:the )?`(\w+)(?:\(\))?`"
_EVERYDAY = frozenset(map(terms.stem, f"{everyday.WORDS} use now".split()))


class Names(NamedTuple):
    """These are the rare names of an excerpt."""

    coined: list[str]  # spelled as only code is
    words: list[str]  # in lower case; only a sentence that replaces one shows that it is a name
    counts: dict[str, int]  # how many passages hold each


def names_in(archive: ArchiveView, excerpt: str) -> Names:
    ticked = map(changes.plain, re.findall(r"`([^`\s]{3,80})`", excerpt))
    found = [*(name for name in ticked if not name.isalpha()), *names.mentions(excerpt)]
    coined = list(filter(terms.phrase, dict.fromkeys(found)))[:_MOST_COINED]
    words = _likely_names(excerpt)
    most = max(_RARE_PASSAGES, int(archive.lookup.passage_count() * _RARE_SHARE))
    counts = archive.lookup.passage_counts(map(terms.phrase, [*coined, *words]), most)
    rare = {
        one: count for one, count in zip([*coined, *words], counts, strict=True) if count < most
    }
    return Names(
        [one for one in coined if one in rare], [one for one in words if one in rare], rare
    )


def _likely_names(excerpt: str) -> list[str]:
    """Returns the plain words, with those first that stand where a product's name does."""
    word = r"[A-Za-z][A-Za-z\d]{2,}(?:-[a-z]+)*"
    marked = re.findall(rf"(?:`|\b(?:us(?:e|es|ed|ing)|with|via|on|chose) )({word})\b", excerpt)
    capitalised = re.findall(r"(?<=[a-z] )[A-Z][A-Za-z\d]{2,}\b", excerpt)
    found = [*marked, *capitalised, *re.findall(rf"\b{word}\b", excerpt)]
    return list(filter(_is_telling, dict.fromkeys(map(str.lower, found))))[:_MOST_WORDS]


def _is_telling(word: str) -> bool:
    return word not in terms.STOP_WORDS and terms.stem(word) not in _EVERYDAY


def of(
    archive: ArchiveView, event: Event, excerpt: str, rare: Names, query: str
) -> tuple[Event, str] | None:
    """Returns the newest message that says what became of one of the names, with its sentence."""
    for later, sentence in _later_sentences(archive, event, rare):
        for change in changes.stated(sentence, may_order=later.speaker == "user"):
            is_named = change.name in rare.coined or (
                change.sort == "succession" and change.name.lower() in rare.words
            )
            if (
                not is_named
                or _is_elsewhere(event, change, sentence)
                or _says_so_itself(event, change)
            ):
                continue
            if change.sort != "behaviour" or _is_same_matter(change, sentence, excerpt, query):
                return later, quote(sentence, change.position)
    return None


def _later_sentences(
    archive: ArchiveView, event: Event, rare: Names
) -> Iterator[tuple[Event, str]]:
    """Yields, newest first, what was said later with one of the names and a cue near it."""
    sorts = ((rare.coined, changes.CUES), (rare.words, changes.SUCCESSION_CUES))
    after = Filters(kind="message", since=event.time)
    rows: set[int] = set()
    for found, cues in sorts:
        if wanted := [name for name in found if rare.counts[name] > 1]:  # one is the hit's own
            match = f"({' OR '.join(map(terms.phrase, wanted))}) AND ({cues})"
            rows.update(archive.lookup.passages(match, _READ, after))
    lowered = [*map(str.lower, rare.coined), *rare.words]
    messages = archive.events({row >> PASSAGE_BITS for row in rows} - {event.id})
    for later in sorted(messages, key=lambda one: (one.time, one.id), reverse=True):
        if (later.time, later.id) < (event.time, event.id) or not is_first_hand(later):
            continue
        for row, text in enumerate(passages.split(later.text), later.id << PASSAGE_BITS):
            for sentence in sentences.sentences(text) if row in rows else ():
                if any(name in sentence.lower() for name in lowered):
                    yield later, sentence


def is_first_hand(message: Event) -> bool:
    """Tells whether the user typed the message, or the main agent said it, and it still stands."""
    if message.rewound or message.subagent:
        return False
    if message.speaker == "user":
        return len(message.text) <= TYPED_CHARS
    return message.speaker == "agent"


def _is_elsewhere(event: Event, change: Change, sentence: str) -> bool:
    """Tells whether the name was only taken out of one place, which the hit does not speak of."""
    place = re.search(rf"{re.escape(change.name)}{_IN_ONE_PLACE}", sentence)
    return change.sort == "removal" and place is not None and place[1] not in event.text


def _says_so_itself(event: Event, later: Change) -> bool:
    """A report that something is gone is not outdated by a second such report."""
    name = later.name.lower()
    return any(
        change.name.lower() == name and change.sort in ("succession", "removal")
        for line in event.text.splitlines()
        if name in line.lower()
        for change in changes.stated(line, may_order=False)
    )


def _is_same_matter(change: Change, sentence: str, excerpt: str, query: str) -> bool:
    """A function does many things, and a change to one of them says nothing of the others."""
    if "/" in change.name and not names.is_file(change.name):
        return False  # a branch moves all day
    said = subjects(sentence.replace(change.name, " "))
    return len(said & subjects(excerpt)) >= _SHARED_WORDS or bool(
        said & subjects(excerpt) & subjects(query)
    )


def subjects(text: str) -> set[str]:
    """Returns the stems of the words that say what a text is about."""
    words = re.findall(r"\w{3,}", text.lower())
    return {terms.stem(word) for word in words if _is_telling(word)}


def quote(sentence: str, position: int) -> str:
    """Returns as much of a sentence as fits a short line, with the words at `position`."""
    if position > QUOTE_BYTES // 2:
        return terms.around(sentence, position, QUOTE_BYTES)
    return clip(sentence.removeprefix("- "), QUOTE_BYTES)
