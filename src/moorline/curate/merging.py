"""Which revisions two stores of notes lack of each other, and which version then stands.

Pointers differ between machines, so revisions are compared with each link as its target's UUID or
key. Every choice depends only on what is compared, so that both machines make the same one.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

from moorline.recall import links
from moorline.records import Note

MERGED = "merged"  # the `change` of a revision that only puts an earlier one back in force
_LINK = r"[nhp][0-9]{1,18}"


class Revision(NamedTuple):
    note: Note
    actor: str
    identity: str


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
    content = links.rewritten(note.content, target_for, _LINK)
    return note._replace(content=content, superseded_by=successor or "")


def identity(note: Note, lasting_name: Callable[[str], str | None]) -> str:
    """A merge may take a note's topic key away, so that is no part of it."""
    quotes = [(item.quote, item.key) for item in note.evidence]
    placeless = relinked(note, lasting_name)._replace(
        evidence=(), topic_key="", pointer="", revision=0, change="", last_read=""
    )
    return repr((placeless, quotes))


def merge(ours: list[Revision], theirs: list[Revision]) -> Outcome:
    """`theirs` have our pointers already."""
    own, other = _by_note(ours), _by_note(theirs)
    added: dict[str, list[Revision]] = {}
    heads = {uuid: revisions[-1] for uuid, revisions in own.items()}
    diverged = []
    for uuid, revisions in other.items():
        added[uuid] = _missing(revisions, own.get(uuid, []))
        only_ours = _missing(own.get(uuid, []), revisions)
        heads[uuid] = _standing(heads.get(uuid), revisions[-1], bool(only_ours), bool(added[uuid]))
        if added[uuid] and only_ours and own[uuid][-1].identity != revisions[-1].identity:
            diverged.append(uuid)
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
        if uuid in diverged:
            conflicts.append(_both_changed(head, known, added[uuid]))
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


def _rank(revision: Revision) -> tuple[bool, str, str]:
    """The user's change stands before an agent's, and then the later."""
    by_user = (revision.actor or revision.note.author) == "user"
    return by_user, revision.note.updated, revision.identity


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


def _both_changed(head: Revision, known: list[Revision], added: list[Revision]) -> Conflict:
    lost_here = known[-1].identity != head.identity
    other = len(known) if lost_here else len(known) + len(added)
    return Conflict(head.note.pointer, head.note.title, "both changed", str(other))
