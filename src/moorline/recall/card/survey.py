"""How likely the agent is to need each name and file next, and where each name belongs."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from moorline.records import WITH, Event
from moorline.text import names
from moorline.text.paths import shown
from moorline.text.strength import ASSIGNED, DEFINED

# A mention counts half after 20 events, with a faint second memory that lasts ten times as long.
_HALF_LIFE, _LONG_HALF_LIFE, _LONG_SHARE = 20, 200, 0.15
_WEIGHT = {"message": 1.0, "plan": 1.0, "call": 1.0, "summary": 0.6, "result": 0.5, "compaction": 0.0}
_CROWD = 30  # an event with many more names than this says little about each
_DEFINED_HERE = 1.25
_NAMED_IN_CODE, _HOST_TOOL = 0.4, 0.2
_EDITED, _READ = 3.0, 1.0
_VERBS = {"create": "created", "edit": "edited", "read": "read", "run": "read"}


class Survey:
    """Scores for every name and file in the events, and the place where each name belongs."""

    def __init__(self, events: list[Event], folder: Path) -> None:
        self.score: dict[str, float] = defaultdict(float)  # by symbol, or by file name without its folder
        self.paths: dict[str, dict[str, float]] = {}  # for each file name, how much each path to it was mentioned
        self.touched: dict[str, tuple[str, Event]] = {}  # for each path, the most that was done to it
        self.defined: set[tuple[str, str]] = set()  # (path, name)
        # For each symbol, how much it was mentioned in each file, and in each event that has no file.
        self._places: dict[str, dict[str | int, float]] = defaultdict(lambda: defaultdict(float))
        self._folder = folder
        failed = {id for event in events if event.status for id in (event.id, event.call)}
        for age, event in zip(reversed(range(len(events))), events, strict=True):
            recency = 0.5 ** (age / _HALF_LIFE) + _LONG_SHARE * 0.5 ** (age / _LONG_HALF_LIFE)
            if event.kind == "call" and event.action in _VERBS and event.id not in failed:
                self._touch(event, recency)
            self._count(event, recency * _WEIGHT[event.kind] * _relevance(event), failed=event.id in failed)

    def _touch(self, event: Event, recency: float) -> None:
        for path in (shown(path, self._folder) for path in event.paths):
            verb, before = _VERBS[event.action], self.touched.get(path, ("", event))[0]
            if not before or before == verb == "read":
                self.touched[path] = (verb, event)
            elif verb != "read" and before != "created":  # writing over a file that was there is an edit
                self.touched[path] = ("edited", event)
            self._file(path, recency * (_READ if verb == "read" else _EDITED))

    def _file(self, path: str, weight: float) -> None:
        name = path.rpartition("/")[2]
        self.score[name] += weight
        self.paths.setdefault(name, defaultdict(float))[path] += weight

    def _count(self, event: Event, weight: float, *, failed: bool) -> None:
        parts = [(shown(path, self._folder), text, names.mentions(text)) for path, text in _by_file(event)]
        weight /= math.sqrt(1 + sum(len(found) for _, _, found in parts) / _CROWD)
        for path, text, found in parts:
            defined = {found.name for found in names.definitions(text) if _is_telling(found)} if path else set()
            self.defined.update((path, name) for name in defined)
            if path and not event.paths:
                self._file(path, weight)
            for name in sorted(defined - found.keys()):  # such as `Ledger`, which only its definition marks as a name
                found[name] = 1
            for name, times in found.items():
                if "." in name:  # A file named inside code is most often a test's made-up one.
                    self._file(shown(name, self._folder), weight * (_NAMED_IN_CODE if path else 1))
                else:
                    self.score[name] += weight * (1 + math.log(times)) * (_DEFINED_HERE if name in defined else 1)
                    self._places[name][path if path and not failed else event.id] += weight

    def path_of(self, name: str) -> str:
        """The likeliest path of a file name: one with a folder, if any was given."""
        return max(self.paths[name], key=lambda path: ("/" in path, self.paths[name][path]))

    def place_of(self, name: str) -> str | int:
        """The file that defines a symbol, or else the file that uses it most, or else an event."""
        places = self._places[name]
        place = max(places, key=lambda place: ((place, name) in self.defined, isinstance(place, str), places[place]))
        if isinstance(place, int) or place in self.touched:
            return place
        # A search may give a path from a subfolder.
        return next((path for path in self.touched if path.endswith(f"/{place}")), place)


def _relevance(event: Event) -> float:
    """The replies of a host's own tools, such as those that manage subagents, are full of the host's names."""
    return _HOST_TOOL if event.kind == "result" and not event.action and not event.tool.startswith("mcp") else 1


def _is_telling(found: names.Definition) -> bool:
    """A function, type or constant, and not a local variable."""
    if found.strength == ASSIGNED:
        return names.is_symbol(found.name) and found.name.isupper()
    return found.strength == DEFINED or names.is_symbol(found.name)


def _by_file(event: Event) -> Iterator[tuple[str, str]]:
    """An event's text in parts, each with the file that it comes from, or "" if that is not known."""
    text = event.text
    if event.kind == "call" and event.action in ("edit", "create") and text.startswith("*** "):
        pieces = re.split(r"^\*\*\* \w+ File: (.+)$", text, flags=re.MULTILINE)
        for path, diff in zip(pieces[1::2], pieces[2::2], strict=True):
            yield path.strip(), re.sub(r"\n-.*", "", diff)
    elif event.kind == "call" and event.action in ("edit", "create") and event.paths:
        yield event.paths[0], text.rpartition(WITH)[2].removeprefix(event.paths[0])  # what was replaced is gone
    elif event.kind == "call" and event.action == "search":
        yield "", "\n".join(re.findall(r"(?m)^(?:pattern|path): (.*)", text))
    elif event.kind == "result" and text.startswith("diff --git "):
        pieces = re.split(r"^diff --git a/.* b/(.+)$", text, flags=re.MULTILINE)
        for path, diff in zip(pieces[1::2], pieces[2::2], strict=True):
            yield path, re.sub(r"\n(?:-|\+\+\+).*", "", diff)
    elif event.kind != "result":
        # A call's own argument names, such as output_mode, are the host's.
        yield "", re.sub(r"(?m)^\w+: ", "", text) if event.kind == "call" else text
    elif len(event.paths) == 1 and (names.is_file(event.paths[0]) or event.action == "read"):
        yield event.paths[0], text
    else:
        by_path: dict[str, list[str]] = defaultdict(list)
        for line in text.splitlines():
            hit = re.match(r"([\w./@-]{1,200}?\.\w{1,7})[:-]\d*[:-]?", line)  # as grep prints it
            path = hit[1] if hit and names.is_file(hit[1]) else ""
            by_path[path].append(line[hit.end() :] if hit and path else line)
        yield from ((path, "\n".join(lines)) for path, lines in by_path.items())
