"""Codex's terminals share a background server, which runs hooks and tools for all of them.

It keeps the environment of the terminal that started it, and is told nothing of the others'. So
moorline cannot learn which MOORLINE_HOME a later terminal meant, and says so.
"""

import os
from pathlib import Path

from moorline import processes
from moorline.home import is_off_run

_REMEDY = (
    "To give each terminal its own, run `codex features disable daemon_auto_start` and then "
    "`codex app-server daemon stop`"
)


def notice() -> str:
    """Returns a line for the user if this hook has its MOORLINE_HOME from the shared server."""
    chosen = os.environ.get("MOORLINE_HOME")
    if not chosen or not _runs_this():
        return ""
    return (
        f"moorline: Codex's shared server gives every terminal MOORLINE_HOME={chosen}. {_REMEDY}."
    )


def off_notice() -> str:
    """Returns a line for the user if MOORLINE_OFF, meant for one run, stayed in the server."""
    if not is_off_run() or not _runs_this():
        return ""
    return f"moorline: Codex's shared server gives every terminal MOORLINE_OFF. {_REMEDY}."


def _runs_this() -> bool:
    return any("--managed-daemon" in process.command for process in processes.ancestors())


def advice(home: Path, *, starts_by_itself: bool) -> list[str]:
    """Returns a warning for `install` and `doctor` if MOORLINE_HOME may not reach a session."""
    is_running = (home / "app-server-control/app-server-control.sock").exists()
    if not os.environ.get("MOORLINE_HOME") or not (starts_by_itself or is_running):
        return []
    return [f"Codex gives every terminal the MOORLINE_HOME of the first one. {_REMEDY}"]
