"""This module finds which revisions two stores of notes lack of each other, and which version then
stands.

Pointers differ between machines, so revisions are compared with each link as its target's UUID or
key. Every choice depends only on what is compared, so that both machines make the same one.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from moorline.pointer import LOCAL_POINTER
from moorline.recall import links
from moorline.records import Evidence, Note

MERGED = "merged"  # the `change` of a revision that only puts an earlier one back in force

Fields = tuple[str, ...]  # of a note, which a merge takes from one side together
_WORDS: Fields = ("title", "content")
_STATUS: Fields = ("status", "superseded_by")
_EXPIRY: Fields = ("expires",)
_SEPARATE = ("type", "topic_key", "evidence", "stale_when", "files", "pinned", "origin")


class Revision(NamedTuple):
    note: Note
    actor: str
    placeless: Note  # the note as `placeless` gives it

    @property
    def identity(self) -> str:
        """A merge may take a note's topic key away, so that is no part of it."""
        return repr(self.placeless._replace(topic_key=""))

    def values(self, fields: Fields) -> list[object]:
        return [getattr(self.placeless, name) for name in fields]

    def taking(self, fields: Fields, source: "Revision") -> "Revision":
        def mixed(into: Note, giver: Note) -> Note:
            return into._replace(**{name: getattr(giver, name) for name in fields})

        return self._replace(
            note=mixed(self.note, source.note), placeless=mixed(self.placeless, source.placeless)
        )


class Conflict(NamedTuple):
    """`other` is the revision kept beside the one in force, or the note that has the key."""

    pointer: str
    title: str
    reason: str
    other: str


class Outcome(NamedTuple):
    histories: list[list[tuple[Note, str]]]  # for each note that changes, its new revisions
    added: int  # notes
    revisions: int
    conflicts: list[Conflict]


def relinked(note: Note, target_for: Callable[[str], str | None]) -> Note:
    successor = note.superseded_by and target_for(note.superseded_by)
    content = links.rewritten(note.content, target_for, LOCAL_POINTER)
    return note._replace(content=content, superseded_by=successor or "")


def placeless(note: Note, lasting_name: Callable[[str], str | None]) -> Note:
    """Returns the note without anything that differs from one machine to another."""
    quotes = tuple(Evidence(item.quote, key=item.key) for item in note.evidence)
    return relinked(note, lasting_name)._replace(
        evidence=quotes, pointer="", revision=0, change="", last_read=""
    )


def merge(ours: list[Revision], theirs: list[Revision]) -> Outcome:
    """Merges two stores' revisions. `theirs` have our pointers already."""
    own, other = _by_note(ours), _by_note(theirs)
    added: dict[str, list[Revision]] = {}
    heads = {uuid: revisions[-1] for uuid, revisions in own.items()}
    overruled: dict[str, Revision] = {}
    for uuid, revisions in other.items():
        known = own.get(uuid, [])
        added[uuid] = _missing(revisions, known)
        only_ours = _missing(known, revisions)
        if added[uuid] and only_ours:
            base = _last_shared((known, only_ours[0]), (revisions, added[uuid][0]))
            heads[uuid], loser = _combined(base, known, revisions)
            if loser:
                overruled[uuid] = loser
        else:
            heads[uuid] = _standing(
                heads.get(uuid), revisions[-1], bool(only_ours), bool(added[uuid])
            )
    conflicts = _share_out_keys(heads)

    histories = []
    for uuid, head in heads.items():
        known = own.get(uuid, [])
        new = added.get(uuid, [])
        last = [*known, *new][-1]
        if (last.identity, last.note.topic_key) != (head.identity, head.note.topic_key):
            new = [*new, head._replace(note=head.note._replace(change=MERGED))]
        numbered = enumerate(new, len(known) + 1)
        if history := [(one.note._replace(revision=n), one.actor) for n, one in numbered]:
            histories.append(history)
        if uuid in overruled:
            kept_as = len(known)
            if overruled[uuid] is not known[-1]:
                kept_as += len(added[uuid])
            note = head.note
            conflicts.append(Conflict(note.pointer, note.title, "both changed", str(kept_as)))
    count = sum(map(len, added.values()))
    return Outcome(histories, len(other.keys() - own.keys()), count, conflicts)


def _by_note(revisions: list[Revision]) -> dict[str, list[Revision]]:
    grouped = defaultdict(list)
    for revision in revisions:
        grouped[revision.note.uuid].append(revision)
    return dict(grouped)


def _missing(revisions: list[Revision], known: list[Revision]) -> list[Revision]:
    """Two revisions may be alike, as after a pin, an unpin and a pin in one second."""
    counts = Counter(one.identity for one in known if one.note.change != MERGED)
    missing = []
    for revision in revisions:
        if revision.note.change != MERGED:
            counts[revision.identity] -= 1
            if counts[revision.identity] < 0:
                missing.append(revision)
    return missing


def _by_user(revision: Revision) -> bool:
    return (revision.actor or revision.note.author) == "user"


def _rank(revision: Revision) -> tuple[bool, str, str]:
    """The user's change stands before an agent's, and then the later."""
    return _by_user(revision), revision.note.updated, revision.identity


def _last_shared(*sides: tuple[list[Revision], Revision]) -> Revision | None:
    """Returns the note as both sides last knew it. A side is its history, and its first unshared
    revision.

    If only one side has merged the other before, they parted at different points: the later counts.
    """

    def progress(shared: list[Revision]) -> tuple[int, bool, str]:
        made = sum(one.note.change != MERGED for one in shared)
        return made, shared[-1].note.change == MERGED, shared[-1].identity

    starts = []
    for history, first_own in sides:
        if shared := history[: history.index(first_own)]:
            starts.append(shared)
    return max(starts, key=progress)[-1] if starts else None


def _setter(history: list[Revision], fields: Fields) -> Revision:
    """Returns the revision that gave `fields` the values that they have now."""
    wanted = history[-1].values(fields)
    for before, revision in reversed(list(pairwise(history))):
        is_made = revision.note.change != MERGED
        if is_made and revision.values(fields) == wanted != before.values(fields):
            return revision
    return history[0]


def _combined(
    base: Revision | None, ours: list[Revision], theirs: list[Revision]
) -> tuple[Revision, Revision | None]:
    """Combines a note that both sides changed, field by field. It also returns the side that lost a
    change, if any.
    """

    def is_changed(side: list[Revision], fields: Fields) -> bool:
        return not base or side[-1].values(fields) != base.values(fields)

    def by_claim(fields: Fields) -> list[list[Revision]]:
        """Returns the two sides, with the one whose values stand first."""

        def claim(side: list[Revision]) -> tuple[object, ...]:
            return is_changed(side, fields), _rank(_setter(side, fields)), repr(side[-1].placeless)

        return sorted([ours, theirs], key=claim, reverse=True)

    groups = [_STATUS, _EXPIRY, *((name,) for name in _SEPARATE)]
    worded_by = None
    if ours[-1].note.author == theirs[-1].note.author:
        groups += [(name,) for name in _WORDS]
    elif ours[-1].values(_WORDS) == theirs[-1].values(_WORDS):
        groups.append(("author",))
    else:  # a note has one author, so the words of two are not mixed
        groups.append(_WORDS)
        worded_by = by_claim(_WORDS)[0]

    head, overruled = max(ours[-1], theirs[-1], key=_rank), None
    for fields in groups:
        winner, loser = by_claim(fields)
        # An agent cannot take out of use what the user has meanwhile written.
        is_the_users = loser is worded_by and loser[-1].note.author == "user"
        if fields in (_STATUS, _EXPIRY) and is_the_users and not _by_user(_setter(winner, fields)):
            winner, loser = loser, winner
        head = head.taking(fields, winner[-1])
        if is_changed(loser, fields) and loser[-1].values(fields) != head.values(fields):
            overruled = loser[-1]
    if worded_by:
        head = head.taking(("author",), worded_by[-1])
    for date in ("verified", "updated"):
        head = head.taking((date,), max(ours[-1], theirs[-1], key=attrgetter(f"note.{date}")))
    return head, overruled


def _standing(
    ours: Revision | None, theirs: Revision, we_went_on: bool, they_did: bool
) -> Revision:
    if not ours or (they_did and not we_went_on):
        return theirs
    if ours.identity == theirs.identity:
        lost_its_key = theirs.note.change == MERGED and not theirs.note.topic_key
        return ours._replace(note=ours.note._replace(topic_key="")) if lost_its_key else ours
    if we_went_on and not they_did:
        return ours
    return max(ours, theirs, key=_rank)


def _share_out_keys(heads: dict[str, Revision]) -> list[Conflict]:
    """A topic key has one active note. The others stay active, without it."""
    holders: dict[str, Note] = {}
    conflicts = []
    for head in sorted(heads.values(), key=_rank, reverse=True):
        note = head.note
        if note.status == "active" and note.topic_key:
            holder = holders.setdefault(note.topic_key, note)
            if holder is not note:
                heads[note.uuid] = head._replace(note=note._replace(topic_key=""))
                conflicts.append(Conflict(note.pointer, note.title, "topic key", holder.pointer))
    return conflicts
