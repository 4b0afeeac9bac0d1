"""This module tells how a session ended: who had the last word, and what they said."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from moorline.records import Event, Session
from moorline.store.views import ArchiveView
from moorline.text.budget import clip, one_line, size
from moorline.text.sentences import gist, sentences

_OPENING_CHARS = 4_000  # a report says what was done before it goes into detail
_LEAST_BYTES = 60  # a part of a sentence that is shorter says nothing
_FENCES = ("```", "~~~")
_ANNOUNCEMENTS = ("here's", "here is", "here are", "summary")


class Ending(NamedTuple):
    state: Literal["replied", "unanswered", "mid-turn"]
    last: Event  # the user's or the agent's last message or call
    said: Event | None  # the last message

    def words(self, limit: int) -> str:
        """Returns the last message in about `limit` bytes."""
        if not self.said:
            return ""
        if self.said.speaker == "user":
            return gist(self.said.text, limit)
        return _report(self.said.text, limit)


def of(archive: ArchiveView, session: Session, since: float = 0, until: float = 0) -> Ending | None:
    """Returns how the session or the period ended, or None if nothing was said."""
    newest_first = archive.events(archive.activity.last_words(session.id, since, until))
    if not newest_first:
        return None
    last = newest_first[0]
    said = next((event for event in newest_first if event.kind == "message"), None)
    if last.speaker == "user":
        return Ending("unanswered", last, said)
    return Ending("replied" if said is last else "mid-turn", last, said)


def _report(text: str, limit: int) -> str:
    """Returns a reply's opening prose, and its closing question, which is still unanswered."""
    if size(text) <= limit:
        return one_line(text)
    opening = list(prose(text[:_OPENING_CHARS]))
    if not opening:
        return clip(one_line(text[:_OPENING_CHARS]), limit)
    question = "".join(sentences(text[-limit:])[1:][-1:])
    if not question.endswith(("?", "？")) or size(question) > limit // 3:
        question = ""
    room = limit - size(question)
    kept: list[str] = []
    for sentence in opening:
        if sentence == question:
            break
        if size(sentence) > room:
            # After a bare "Fixed.", the start of a long sentence is better than none of it.
            is_bare = size(" ".join(kept)) < _LEAST_BYTES
            if is_bare:
                kept.append(clip(sentence, room))
            else:
                kept = [*_without_lead_ins(kept), "…"]
            break
        kept.append(sentence)
        room -= size(sentence) + 1
    return " ".join([*kept, question]).strip()


def _without_lead_ins(kept: list[str]) -> list[str]:
    """A line such as "Next steps:" is of no use without what follows it."""
    while len(kept) > 1 and kept[-1].endswith((":", "：")):
        kept = kept[:-1]
    return kept


def _is_ruler(line: str) -> bool:
    return not line.strip("#>-*+=━═ ") or "─────" in line or "=====" in line


def prose(text: str) -> Iterator[str]:
    """Yields the sentences, without code, tables, rulers, or lines like "Here is a summary:"."""
    is_code = False
    for line in map(str.strip, text.splitlines()):
        if line.startswith(_FENCES):
            is_code = not is_code
        elif not is_code and not line.startswith("|") and not _is_ruler(line):
            number, _, item = line.partition(". ")
            if number.isdecimal():
                line = f"({number}) {item}"  # so that the number is not taken for a sentence
            for sentence in sentences(line.replace("**", "").lstrip("# ")):
                is_label = sentence.endswith(":") or line.startswith("#")
                if not (is_label and _announces(sentence)):
                    yield sentence


def _announces(label: str) -> bool:
    return size(label) < _LEAST_BYTES and label.lower().startswith(_ANNOUNCEMENTS)
