"""What a dream finds with no model: duplicates, broken links, stale notes, repeated rules."""

import re
from collections import defaultdict
from collections.abc import Iterator

from moorline.curate.proposals import Change, Proposal
from moorline.recall import evidence, links
from moorline.recall.sources import Sources
from moorline.records import UNVERIFIED, Event, Evidence, Note
from moorline.text import sentences, terms
from moorline.text.budget import clip, counted, when

_SAME_NOTE, _SAME_INSTRUCTION = 0.8, 0.7
_INSTRUCTION_CHARS = 240
_POLARITY = r"(?i)\b(?:not|no|never|without|\w+n['’]t)\b|[不别勿禁]"


def _words(text: str) -> frozenset[str]:
    found = re.findall(rf"[{terms.CJK}]|\w+", terms.folded(text))
    return frozenset(terms.stem(word) for word in found if word not in terms.STOP_WORDS)


class _Alike:
    """Finds an earlier text that says the same.

    Texts that differ in a number or a "not" never do.
    """

    def __init__(self, threshold: float) -> None:
        self._threshold = threshold
        self._groups: dict[object, list[tuple[frozenset[str], int]]] = defaultdict(list)

    def first(self, text: str, position: int, group: str = "") -> int:
        words = _words(text)
        peers = self._groups[
            group, bool(re.search(_POLARITY, text)), frozenset(re.findall(r"\d+", text))
        ]
        for others, earlier in peers:
            # One word swapped for another ("tabs" for "spaces") may be the whole point; a word
            # added is not.
            if (words <= others or others <= words) and len(
                words & others
            ) >= self._threshold * len(words | others) > 0:
                return earlier
        peers.append((words, position))
        return position


def duplicates(notes: list[Note]) -> Iterator[Proposal]:
    alike, groups = _Alike(_SAME_NOTE), defaultdict(list)
    for position, note in enumerate(notes):
        text = note.content if len(_words(note.content)) > 3 else f"{note.title} {note.content}"
        groups[alike.first(text, position, note.type)].append(note)
    for group in (group for group in groups.values() if len(group) > 1):
        kept, *others = sorted(
            group, key=lambda n: (n.author == "user", len(n.content), n.updated), reverse=True
        )
        merged = kept._replace(
            evidence=tuple(
                dict.fromkeys(item for note in (kept, *others) for item in note.evidence)
            ),
            files=tuple(
                {**dict(file for note in others for file in note.files), **dict(kept.files)}.items()
            ),
            pinned=any(note.pinned for note in group),
        )
        changes = [
            Change(other, other._replace(status="superseded", superseded_by=kept.pointer))
            for other in others
        ]
        reason = f"{', '.join(other.pointer for other in others)} says what {kept.pointer} says"
        yield Proposal(
            "merge", reason, (Change(kept, merged), *changes), next(iter(merged.evidence), None)
        )


def repairs(sources: Sources, notes: list[Note], project: str) -> Iterator[Proposal]:
    def mended(item: Evidence) -> Evidence:
        event = evidence.source_of(sources.archive, item)
        cited = event and evidence.cite(item.quote, event, project)
        if cited and (cited.pointer, cited.speaker) == (item.pointer, item.speaker):
            return item
        return (
            cited
            or evidence.find(sources.archive, item.quote, project)
            or item._replace(pointer="", speaker=UNVERIFIED)
        )

    for note in notes:
        content = links.rewritten(
            note.content, lambda pointer: links.current(sources.notes, sources.archive, pointer)
        )
        after = note._replace(content=content, evidence=tuple(map(mended, note.evidence)))
        if after != note:
            broken = when(content != note.content, "a link") + when(
                after.evidence != note.evidence, "evidence"
            )
            quote = next((item for item in after.evidence if item.pointer), None)
            yield Proposal(
                "repair",
                f"{note.pointer} has {' and '.join(broken)} that no longer leads where it did",
                (Change(note, after),),
                quote,
            )


def stale(sources: Sources, notes: list[Note]) -> Iterator[Proposal]:
    for note in map(sources.flagged, notes):
        if note.stale:
            yield Proposal(
                "stale", f"{note.pointer} may be stale: {note.stale}. Verify, edit or retract it"
            )


def repeated_instructions(said: list[Event], notes: list[Note], project: str) -> Iterator[Proposal]:
    """What the user had to say in several sessions, and no note holds, retracted or not."""
    known = [
        text
        for note in notes
        for text in (
            note.title,
            *sentences.sentences(note.content),
            *(e.quote for e in note.evidence),
        )
    ]
    alike = _Alike(_SAME_INSTRUCTION)
    for text in known:
        alike.first(text, -1)
    found = [
        (sentence, event)
        for event in said
        for sentence in sentences.sentences(event.text[:4_000])
        if len(sentence) <= _INSTRUCTION_CHARS
        and sentences.is_firm(sentence)
        and len(_words(sentence)) > 2
        and sentence[-1] not in "?？"
    ]
    groups = defaultdict(list)
    for position, (sentence, event) in enumerate(found):
        groups[alike.first(sentence, position)].append((sentence, event))
    groups.pop(-1, None)
    for group in groups.values():
        by_session = {
            event.session: evidence.cite(sentence, event, project) for sentence, event in group
        }
        if len(quotes := tuple(filter(None, by_session.values()))) > 1:
            note = Note(
                clip(group[0][0], 100),
                quotes[0].quote,
                "constraint",
                evidence=quotes[:3],
                author="dream",
            )
            yield Proposal(
                "instruction",
                f"The user said this in {counted(len(quotes), 'session')}",
                (Change(None, note),),
                quotes[0],
            )
