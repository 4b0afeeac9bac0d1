"""This module notices a host that has new sessions, none of which was given memory."""

from contextlib import suppress

from moorline.errors import Refused
from moorline.gateway import audit
from moorline.gateway.door import Gate
from moorline.gateway.entry import look_up
from moorline.gateway.projects import binding, off, off_runs
from moorline.hosts.base import Host
from moorline.records import Transcript
from moorline.text import dates
from moorline.text.budget import counted

_AUDIT_ENTRIES = 10_000
# With no hook, a delivery names no session, and the one that had it may go on for hours.
_LONGEST_SESSION_SECONDS = dates.DAY


def warning(gate: Gate, host: Host, folder: str) -> str:
    """Returns any warning about a wired host. An agent learns only of `folder`."""
    delivered = gate.registry.last_delivery(host.name) if gate.registry_if_any() else 0.0
    installed = _last_install(gate, host)
    since = max(delivered, installed)
    if not since:
        return ""
    written_after = since if host.has_hook else since + _LONGEST_SESSION_SECONDS
    missed = 0
    with suppress(OSError):  # a history that cannot be read is reported by itself
        for transcript in host.transcripts(None):
            if transcript.modified > written_after and _was_missed(gate, host, transcript, folder):
                missed += 1
    if not missed:
        return ""
    occasion = "the last delivery" if delivered > installed else "`moorline install`"
    remedy = f"Run `moorline install {host.name}`, restart it, and check that it runs hooks"
    if not host.has_hook:
        remedy = (
            "Check that moorline's server is enabled there, and that its agent calls mem_context"
        )
    return (
        f"{counted(missed, 'session')} got no memory since {occasion} "
        f"({dates.local(since)}). {remedy}"
    )


def _last_install(gate: Gate, host: Host) -> float:
    times = [0.0]
    for entry in audit.entries([gate.home.data], _AUDIT_ENTRIES):
        if entry["action"] == "install" and entry.get("host") == host.name:
            times.append(dates.seconds(entry["time"]) + 1)  # the log drops a second's fraction
    return max(times)


def _was_missed(gate: Gate, host: Host, transcript: Transcript, folder: str) -> bool:
    """Says whether a session should have been given memory, and was not."""
    origin = host.origin(transcript)
    if not origin or origin.parent or off_runs.covers(gate.home, transcript, origin):
        return False
    try:
        found, is_off = look_up(gate, origin.folder)
        if gate.agent and found.tree.root != binding.tree_of(folder).root:
            return False
    except Refused:  # its folder is gone, or is no project
        return False
    if is_off or not gate.policy.admits(found.tree.root):
        return False
    pauses = off_runs.periods(gate.home, host.name, found.tree.root)
    if found.project:
        root = binding.root_of(origin.folder, gate.registry)
        if gate.registry.started_in(host.name, transcript.session, root):
            return False
        pauses += off.pauses(root, found.project, gate.registry)
    return not any(began <= transcript.modified <= ended for began, ended in pauses)
