"""This module spots rewinds in a transcript whose records name their parents.

A turn is rewound only when a later prompt branches from before it, and only until it is continued:
a session that is open in two clients has two live branches. Real chains dangle and run through
bookkeeping records, so a parent that cannot be found means file order.
"""

import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, pairwise, takewhile
from typing import NamedTuple, TypedDict, cast

from moorline.hosts import jsonl
from moorline.records import Cursor, Item, RawEvent, Rewind

_REMEMBERED = 200_000  # records; bounds the memory that a huge file takes
_REMEMBERED_BRANCHES = 20  # bounds the cursor


Parser = Callable[[jsonl.Record, Cursor], Iterator[Item]]


class _Branch(TypedDict):
    """A branch is what a prompt abandoned, in case another client goes on with it."""

    leaf: int  # a checksum of its last record's uuid
    turns: list[tuple[int, int]]  # for each run of its turns, the keys of the first and next prompt


class ChainCursor(jsonl.FileCursor, total=False):
    leaf: int  # a checksum of the last record's uuid
    abandoned: list[_Branch]


class _Link(NamedTuple):
    uuid: str
    parent: str
    offset: int
    prompt: int  # the key of the user's message with which the record opens a turn, or 0


class Chain:
    """This reads with `parse`, and adds a `Rewind` wherever turns are abandoned or resumed."""

    def __init__(self, path: str, parse: Parser) -> None:
        self._path, self._parse = path, parse
        self._links: dict[str, _Link] = {}  # by uuid, in file order
        self._known_from = 0  # the offset before which records are not among the links
        self._line_start = 0

    def read(self, cursor: Cursor) -> Iterator[list[Item]]:
        jsonl.check_place(self._path, cursor)
        place = cast(ChainCursor, cursor)
        self._known_from = self._line_start = place.get("offset", 0)
        follow = partial(self._follow, cursor=cursor)
        for record in jsonl.records(self._path, cursor):
            items = jsonl.parsed(record, follow)
            self._line_start = place["offset"]
            yield items

    def _follow(self, record: jsonl.Record, cursor: Cursor) -> Iterator[Item]:
        items = list(self._parse(record, cursor))
        if _in_chain(record):
            place = cast(ChainCursor, cursor)
            link = _link(record, items, self._line_start)
            if link.uuid not in self._links:  # else it is being written again, after a compaction
                if place.get("abandoned"):
                    yield from _continue_branch(link, record, place["abandoned"])
                if link.prompt and link.parent and _checksum(link.parent) != place.get("leaf"):
                    yield from self._abandon_turns(link, place)
                self._remember(link)
            place["leaf"] = _checksum(link.uuid)
        yield from items

    def _remember(self, link: _Link) -> None:
        if len(self._links) >= _REMEMBERED:
            self._links = dict(islice(self._links.items(), _REMEMBERED // 2, None))
            self._known_from = next(iter(self._links.values())).offset
        self._links.setdefault(link.uuid, link)

    def _abandon_turns(self, prompt: _Link, place: ChainCursor) -> Iterator[Rewind]:
        """Rewinds the turns that had followed from the prompt's parent."""
        fork = self._find(prompt.parent)
        if not fork:
            return
        later = self._after(fork)
        prompts = [link for link in later if link.prompt]
        if not prompts or self._is_repeat(prompt):
            return
        parents = self._descendants(fork, later)
        # A prompt that is written again keeps its first place, which is before the fork.
        while prompts and self._is_repeat(prompts[0]):
            del prompts[0]
        abandoned = _runs([*prompts, prompt], set(parents))
        if not abandoned:
            return
        for first, until in abandoned:
            yield Rewind(first, until=until)
        leaf = next(reversed(parents))
        turns = _runs([*prompts, prompt], _lineage(leaf, parents))
        branch = _Branch(leaf=_checksum(leaf), turns=turns)
        place["abandoned"] = [*place.get("abandoned", []), branch][-_REMEMBERED_BRANCHES:]

    def _descendants(self, fork: _Link, later: list[_Link]) -> dict[str, str]:
        """Returns the parent of each record that follows from the turn of `fork`, in file order."""
        parents: dict[str, str] = {}
        for previous, link in pairwise([fork, *later]):
            parent = self._find(link.parent) or previous
            if parent.uuid in parents or self._is_in_turn_of(fork, parent):
                parents[link.uuid] = parent.uuid
        return parents

    def _is_in_turn_of(self, fork: _Link, link: _Link) -> bool:
        """Says whether `link` is `fork`, or comes before it with no prompt between them."""
        if link.offset > fork.offset:
            return False
        return not any(one.prompt and one.offset <= fork.offset for one in self._after(link))

    def _after(self, link: _Link) -> list[_Link]:
        newest_first = reversed(self._links.values())
        return list(takewhile(lambda one: one.offset > link.offset, newest_first))[::-1]

    def _find(self, uuid: str) -> _Link | None:
        """Returns a record's link, and extends the links back to it if they lack it.

        Searching the bytes for that record is far quicker than parsing up to it.
        """
        if uuid and uuid not in self._links and self._known_from:
            start = jsonl.find(self._path, "uuid", uuid, self._known_from)
            if start is not None:
                links: dict[str, _Link] = {}
                for link in [*self._unseen_links(start), *self._links.values()]:
                    links.setdefault(link.uuid, link)
                self._links, self._known_from = links, start
        return self._links.get(uuid)

    def _unseen_links(self, start: int) -> Iterator[_Link]:
        cursor: Cursor = {"offset": start}
        for record in jsonl.records(self._path, cursor):
            offset = jsonl.place_of(cursor)["line_start"]
            if offset >= self._known_from:
                return
            items = jsonl.parsed(record, lambda one: self._parse(one, cursor))
            if isinstance(record, dict) and _in_chain(record):
                yield _link(record, items, offset)

    def _is_repeat(self, link: _Link) -> bool:
        if self._links.get(link.uuid, link).offset < link.offset:
            return True
        if not self._known_from:
            return False
        return jsonl.find(self._path, "uuid", link.uuid, self._known_from) is not None


def _continue_branch(link: _Link, record: jsonl.Record, abandoned: list[_Branch]) -> list[Rewind]:
    """Undoes the rewind of a branch that a prompt or a reply goes on with."""
    parent = _checksum(link.parent)
    undone = []
    for branch in [one for one in abandoned if one["leaf"] == parent]:
        if link.prompt or record.get("type") == "assistant":
            abandoned.remove(branch)
            undone += [Rewind(first, until=until, undone=True) for first, until in branch["turns"]]
        else:  # a cancelled turn's hooks and tools may still report
            branch["leaf"] = _checksum(link.uuid)
    return undone


def _lineage(uuid: str, parents: dict[str, str]) -> set[str]:
    found = set()
    while uuid in parents:
        found.add(uuid)
        uuid = parents[uuid]
    return found


def _runs(prompts: list[_Link], chosen: set[str]) -> list[tuple[int, int]]:
    """Returns the key of the first prompt of each chosen run, and of the prompt after it."""
    runs: list[tuple[int, int]] = []
    for link, following in pairwise(prompts):
        if link.uuid in chosen:
            first = link.prompt
            if runs and runs[-1][1] == first:
                first = runs.pop()[0]
            runs.append((first, following.prompt))
    return runs


def _in_chain(record: jsonl.Record) -> bool:
    return bool(record.get("uuid")) and not record.get("isSidechain")


def _link(record: jsonl.Record, items: list[Item], offset: int) -> _Link:
    parent = record.get("parentUuid") or record.get("logicalParentUuid") or ""
    return _Link(str(record["uuid"]), str(parent), offset, _prompt_key(record, items))


def _prompt_key(record: jsonl.Record, items: list[Item]) -> int:
    if record.get("type") == "user":
        for item in items:
            if isinstance(item, RawEvent):
                return item.key if item.speaker == "user" else 0
    return 0


def _checksum(uuid: str) -> int:
    return zlib.crc32(uuid.encode(errors="replace"))
