"""This module archives any project's transcripts that their host will soon delete.

There is no daemon, so hooks and servers do it in passing. The time of one file says when the next
round is due, and its content says how far the rounds have come.
"""

import json
import os
import time
from _thread import start_new_thread
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from moorline import files
from moorline.errors import Busy, MoorlineError
from moorline.gateway.door import Access, Gate
from moorline.gateway.entry import enter, enter_by_name, look_up
from moorline.gateway.projects import binding
from moorline.hosts import HISTORIES
from moorline.limits import NEVER
from moorline.operations import catch_up
from moorline.records import Caller, Transcript
from moorline.text.budget import fingerprint
from moorline.text.dates import DAY

# A user may stay away for three weeks and still lose nothing.
_NOTICE_SECONDS = 23 * DAY
_ROUND_SECONDS = DAY / 4  # from the end of one round to the start of the next
_HOOK_SECONDS = 2.0  # the user waits for a hook, and a backlog is rare
_CLAIM_SECONDS = 60  # for so long, a server's round keeps others from starting the same one

_Outcome = Literal["archived", "passed over", "unfinished"]


class _Progress(NamedTuple):
    """These are fingerprints of transcripts as they were when they were looked at."""

    archived: set[str]
    passed_over: set[str]  # only for this round, since the reason may go away


def in_hook(gate: Gate) -> None:
    """Work for a moment if a round is due. Otherwise this costs one `stat`."""
    if _is_due(gate):
        _work("hook", _HOOK_SECONDS)


def in_server(gate: Gate) -> None:
    """Finish a round that is due, beside the server's calls. It may end at any point."""
    if _is_due(gate):
        with suppress(OSError):
            _postpone(_record_of(gate), _CLAIM_SECONDS)
            start_new_thread(_work, ("mcp", NEVER))


def _record_of(gate: Gate) -> Path:
    return gate.home.data / "rescue.json"


def _is_due(gate: Gate) -> bool:
    if gate.policy.history != "archive" or not gate.policy.enabled:
        return False
    try:
        wait = _record_of(gate).stat().st_mtime - time.time()
    except OSError:
        return True
    return not 0 < wait <= _ROUND_SECONDS  # a longer wait was set by a clock that was ahead


def _postpone(record: Path, seconds: float) -> None:
    files.private_folder(record.parent)
    record.touch(mode=0o600)
    due = time.time() + seconds
    os.utime(record, (due, due))


def _work(port: str, seconds: float) -> None:
    """No failure here may cost the caller its own memory."""
    try:
        with suppress(MoorlineError, OSError), Gate(port) as gate:
            _run(gate, seconds)
    except Exception as error:
        from moorline import crashes

        crashes.record(error)


def _run(gate: Gate, seconds: float) -> None:
    """Go on with the round, first with what will be deleted first."""
    record, endangered = _record_of(gate), _endangered()
    progress = _read(record)
    progress.archived.intersection_update(map(_fingerprint, endangered))
    seen = progress.archived | progress.passed_over
    waiting = [transcript for transcript in endangered if _fingerprint(transcript) not in seen]
    deadline = time.monotonic() + seconds
    with ExitStack() as opened:
        this_round = _Round(gate, opened, progress, deadline)
        for transcript in waiting:
            if time.monotonic() > deadline:
                break
            this_round.rescue(transcript)
    finished = set(map(_fingerprint, waiting)) <= progress.archived | progress.passed_over
    if finished:
        progress.passed_over.clear()
    if endangered:
        lists = {name: sorted(values) for name, values in progress._asdict().items()}
        files.replace(record, json.dumps(lists).encode())
    if finished:
        _postpone(record, _ROUND_SECONDS)


def _endangered() -> list[Transcript]:
    soon = time.time() + _NOTICE_SECONDS
    by_day = []
    for host in HISTORIES.values():
        if (lifetime := host.lifetime()) == NEVER:
            continue
        with suppress(OSError):  # `doctor` reports a history that cannot be read
            for transcript in host.transcripts(None):
                if (deletion := transcript.modified + lifetime) < soon:
                    # Within a day the path keeps one project's transcripts together.
                    by_day.append((deletion // DAY, transcript.path, transcript))
    return [transcript for _, _, transcript in sorted(by_day)]


def _fingerprint(transcript: Transcript) -> str:
    return fingerprint(f"{transcript.host} {transcript.key} {transcript.stamp}")


def _read(record: Path) -> _Progress:
    try:
        lists = json.loads(record.read_bytes())
        return _Progress(set(lists["archived"]), set(lists["passed_over"]))
    except (OSError, ValueError, LookupError, TypeError):  # to start over costs only time
        return _Progress(set(), set())


class _Round:
    """This is one run's part of a round. It keeps one project open at a time, in `opened`."""

    def __init__(self, gate: Gate, opened: ExitStack, progress: _Progress, deadline: float) -> None:
        self._gate, self._opened = gate, opened
        self._progress, self._deadline = progress, deadline
        self._current: tuple[str, Access | None] | None = None

    def rescue(self, transcript: Transcript) -> None:
        """Offer a transcript to each project that it ran in."""
        try:
            origin = HISTORIES[transcript.host].origin(transcript)
            folders = {origin.folder, origin.latest} if origin else set()
        except OSError:
            folders = set()
        outcomes = {self._archive(transcript, folder) for folder in sorted(folders)}
        if outcomes == {"archived"}:
            self._progress.archived.add(_fingerprint(transcript))
        elif "unfinished" not in outcomes:
            self._progress.passed_over.add(_fingerprint(transcript))

    def _archive(self, transcript: Transcript, folder: str) -> _Outcome:
        try:
            access = self._project_of(folder)
            if not access:
                return "passed over"
            report = catch_up.archiver(access).sync([transcript], self._deadline)
            if report.events:
                access.audit.log("rescue", events=report.events)
        except Busy:
            return "unfinished"
        except (MoorlineError, OSError):
            return "passed over"
        if not report.complete:
            return "unfinished"
        return "passed over" if report.problems else "archived"

    def _project_of(self, folder: str) -> Access | None:
        if not self._current or self._current[0] != folder:
            self._current = None
            self._opened.close()
            own_gate = self._opened.enter_context(Gate(self._gate.port))
            self._current = folder, _entered(own_gate, folder)
        return self._current[1]


def _entered(gate: Gate, folder: str) -> Access | None:
    """Returns a handle on the project that a session ran in, unless that is to have no memory."""
    if not os.path.isabs(folder):
        return None
    if not os.path.isdir(folder):  # a worktree that was removed, or a repository that has moved
        folder = binding.root_of(folder, gate.registry)
    if not os.path.isdir(folder):
        known = gate.registry.at(folder)
        return enter_by_name(gate, known, shows_nothing=True) if known else None
    found, off = look_up(gate, folder)
    if off or not gate.policy.admits(found.tree.root):
        return None
    return enter(gate, Caller(folder), shows_nothing=True)
