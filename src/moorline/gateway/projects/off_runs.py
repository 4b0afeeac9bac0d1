"""With `MOORLINE_OFF=1` a run has no memory, and its session is never archived.

A later sync does not have the variable, so the run leaves an empty file in the data folder. Its
name is a hash of the session. A host with no hook never names its session, and so there the file
stands for the time that the run lasted, in that host and project.
"""

import os
import time
from _thread import start_new_thread
from contextlib import suppress
from pathlib import Path

from moorline import files
from moorline.gateway.projects import agents
from moorline.gateway.projects.probe import probe
from moorline.home import OFF_VARIABLE, Home, is_off_run
from moorline.hosts import HISTORIES
from moorline.hosts.base import entries
from moorline.records import Origin, Period, Transcript
from moorline.text.budget import fingerprint

_BEAT_SECONDS = 1  # a host may kill its server, which then cannot say when the run ended
_MARGIN_SECONDS = 3  # a host writes a little before its server starts, and after it ends
_DEEPEST_SUBAGENT = 8


def inherit() -> None:
    """Take the variable from the host, which may start its servers with only a few of its own."""
    if not is_off_run() and (value := agents.hosts_variable(OFF_VARIABLE)):
        os.environ[OFF_VARIABLE] = value


def _folder(home: Home) -> Path:
    return home.data / "off-runs"


def _mark(home: Home, name: str) -> Path:
    path = _folder(home) / name
    try:
        files.private_folder(path.parent)
        path.touch(mode=0o600)
    except OSError as error:
        from moorline.store.database import unwritable  # the server's handshake loads no store

        raise unwritable(path, error.strerror) from None
    return path


def record_session(home: Home, host: str, session: str) -> None:
    if session:
        _mark(home, fingerprint(f"{host} {session}"))


def record_duration(home: Home, host: str, folder: str) -> None:
    """The file's name has the run's start, and its time is kept up while this process lives."""
    name = f"{fingerprint(f'{host} {probe(folder).root}')}.{int(time.time())}"
    start_new_thread(_keep_up, (_mark(home, name),))


def _keep_up(path: Path) -> None:
    while True:
        time.sleep(_BEAT_SECONDS)
        with suppress(OSError):  # the next beat tries again
            os.utime(path)


def covers(home: Home, transcript: Transcript, origin: Origin) -> bool:
    """Returns whether a transcript is of such a run's session, or of a subagent under it."""
    folder, host = _folder(home), HISTORIES[transcript.host]
    if not folder.exists():
        return False
    sessions = [transcript.session]
    parent = origin.parent
    while parent and len(sessions) <= _DEEPEST_SUBAGENT:
        sessions.append(parent)
        found = host.find(parent)
        above = host.origin(found) if found else None
        parent = above.parent if above else ""
    return any((folder / fingerprint(f"{host.name} {name}")).exists() for name in sessions)


def periods(home: Home, host: str, root: str) -> list[Period]:
    """Returns when such runs lasted in a project's folder, on a host that does not name its
    session.
    """
    found = []
    for entry in entries(_folder(home)):
        place, _, began = entry.name.partition(".")
        if place == fingerprint(f"{host} {root}") and began.isdigit():
            ended = entry.stat().st_mtime
            found.append(Period(int(began) - _MARGIN_SECONDS, ended + _MARGIN_SECONDS))
    return found
