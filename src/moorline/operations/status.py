"""This module says where things stand: the project, the hosts, the week and what awaits."""

import time
from typing import Literal, NamedTuple

from moorline.errors import MoorlineError, Refused
from moorline.gateway import audit, trust
from moorline.gateway.door import Access, Gate
from moorline.gateway.entry import enter, look_up
from moorline.gateway.projects import binding, callers
from moorline.operations import install
from moorline.operations.memory import Memory
from moorline.records import Caller
from moorline.text import dates
from moorline.text.budget import counted

_WEEK_SECONDS = 7 * dates.DAY
_AUDIT_ENTRIES = 100_000
_LOOKUPS = ("search", "read", "ask")  # actions in the audit log


class ProjectStatus(NamedTuple):
    """`reason` says why there is no memory here, when the state is off or refused."""

    state: Literal["on", "new", "off", "refused"]
    folder: str
    name: str = ""
    sessions: int = 0
    notes: int = 0
    reason: str = ""


class HostStatus(NamedTuple):
    name: str
    title: str
    wired: bool | None  # None if its settings cannot be read
    last_delivery: str  # an ISO time, in whichever project


class Week(NamedTuple):
    """A week counts the last seven days' use of one project."""

    sessions_given: int = 0
    after_compaction: int = 0  # how many of those sessions were given a card
    bytes_given: int = 0
    lookups: int = 0
    lookups_by_agents: int = 0


class Task(NamedTuple):
    """A task awaits the user. It is a sentence that ends with the remedy."""

    kind: Literal["upgrade", "host", "store", "dream", "stale", "repeated"]
    detail: str


class Status(NamedTuple):
    project: ProjectStatus
    hosts: list[HostStatus]
    week: Week
    waiting: list[Task]


def of(folder: str) -> Status:
    """Returns where things stand in a folder. It registers no project."""
    with Gate("cli") as gate:
        project = _project(gate, folder)
        hosts, host_tasks = _hosts(gate, folder)
        waiting = [*_upgrade(gate), *host_tasks]
        week = Week()
        if project.state == "on":
            access = enter(gate, Caller(folder))
            week = _week(access)
            try:
                memory = Memory(access)
                sessions = memory.history.stats().sessions
                project = project._replace(sessions=sessions, notes=access.notes.count())
                waiting += _tasks_in(memory)
            except MoorlineError as error:  # the rest is still worth seeing
                waiting.append(Task("store", str(error)))
        return Status(project, hosts, week, waiting)


def _project(gate: Gate, folder: str) -> ProjectStatus:
    try:
        found, off = look_up(gate, folder)
    except Refused as error:
        if gate.agent:  # the refusal may name another project
            raise
        return ProjectStatus("refused", folder, reason=f"{error.cause}. {error.remedy}.")
    if gate.agent:
        with gate.audited("status"):
            callers.check_shell(gate.agent, found.tree, found.project, gate.registry_if_any())
    root = found.tree.root
    if off:
        return ProjectStatus("off", root, reason=f"{off.cause}. {off.remedy}.")
    try:
        binding.check_admitted(found.tree, gate.policy)
    except Refused as error:
        return ProjectStatus("refused", root, reason=f"{error.cause}. {error.remedy}.")
    if not found.project:
        return ProjectStatus("new", root)
    return ProjectStatus("on", root, found.project.name)


def _hosts(gate: Gate, folder: str) -> tuple[list[HostStatus], list[Task]]:
    hosts, tasks = [], []
    registry = gate.registry_if_any()
    for host in install.present():
        plan = install.plan(gate, host)
        delivered = registry.last_delivery(host.name) if registry else 0.0
        wired = None if plan.problem else plan.wired
        hosts.append(HostStatus(host.name, host.title, wired, dates.iso(delivered)))
        if plan.problem:
            tasks.append(Task("host", f"{host.title}: {plan.problem}"))
        for obstacle in install.obstacles(gate, plan, folder):
            tasks.append(Task("host", f"{host.title}: {obstacle}."))
    return hosts, tasks


def _upgrade(gate: Gate) -> list[Task]:
    if not (changed := trust.drift(gate.home)):
        return []
    cause = trust.refusal(gate.home, changed).cause
    return [Task("upgrade", f"{cause}. Agents get no memory until you run `moorline install`.")]


def _week(access: Access) -> Week:
    since = dates.iso(time.time() - _WEEK_SECONDS)
    given, compacted = set(), set()
    bytes_given = lookups = by_agents = 0
    for number, entry in enumerate(audit.entries([access.store], _AUDIT_ENTRIES)):
        # `note show` reads a note and its revisions, which is one look-up.
        if entry["time"] < since or entry.get("what") == "revisions":
            continue
        if entry["action"] in _LOOKUPS:
            lookups += 1
            by_agents += entry.get("actor") == "agent"
        elif entry["action"] == "inject" and entry.get("actor") == "agent" and entry.get("bytes"):
            # Where the host names no session, each delivery stands for one.
            session = (entry.get("host"), entry.get("session", number))
            given.add(session)
            bytes_given += entry["bytes"]
            if entry.get("source") == "compact":
                compacted.add(session)
    return Week(len(given), len(compacted), bytes_given, lookups, by_agents)


def _repeated_by_user(memory: Memory) -> int:
    """A failure that recurs is the agent's repeat, and asks nothing of the user."""
    said = [line for line in memory.brief.lines() if line.kind in ("rule", "surroundings")]
    return sum(bool(line.repeated) for line in said)


def _tasks_in(memory: Memory) -> list[Task]:
    tasks = []
    draft = memory.dreams.pending()
    if draft and (changes := sum(bool(proposal.changes) for proposal in draft.proposals)):
        detail = f"A dream proposes {counted(changes, 'change')}. Run `moorline dream show`."
        tasks.append(Task("dream", detail))
    if stale := sum(bool(note.stale) for note in memory.notes.list()):
        detail = f"{counted(stale, 'note')} may be stale. Run `moorline note list --stale`."
        tasks.append(Task("stale", detail))
    if repeated := _repeated_by_user(memory):
        lines = counted(repeated, "line")
        detail = f"You had to repeat {lines} that the brief was showing. Run `moorline brief`."
        tasks.append(Task("repeated", detail))
    return tasks
