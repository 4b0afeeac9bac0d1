"""Wiring hosts to this installation, and taking it all out again."""

import shutil
from pathlib import Path
from typing import NamedTuple

from moorline import files
from moorline.errors import Invalid
from moorline.gateway import trust
from moorline.gateway.door import Gate
from moorline.hosts import HOSTS
from moorline.hosts.base import Host
from moorline.hosts.wiring.steps import Step

_MARKETPLACE = (".claude-plugin", ".agents", "adapters/plugin")


class Plan(NamedTuple):
    """A host's steps with the state of each. If there is a `problem`, none of them may be taken."""

    host: Host
    steps: tuple[tuple[Step, str], ...] = ()
    problem: str = ""

    @property
    def wired(self) -> bool:
        return any(state != "missing" for _, state in self.steps)

    def pending(self, *, permits: bool) -> list[Step]:
        return [step for step, state in self.steps if state != "done" and step.permits == permits]


def present() -> list[Host]:
    return [host for host in HOSTS.values() if host.home().is_dir() or shutil.which(host.program)]


def _marketplace(gate: Gate) -> Path:
    return gate.home.data / "marketplace"


def _explained(error: Invalid | OSError) -> str:
    return (
        str(error)
        if isinstance(error, Invalid)
        else f"{error.filename}: {error.strerror}. Check its permissions."
    )


def plan(gate: Gate, host: Host) -> Plan:
    try:
        steps = host.wiring(str(trust.executable()), _marketplace(gate))
        return Plan(host, tuple((step, step.state()) for step in steps))
    except (Invalid, OSError) as error:
        return Plan(host, problem=_explained(error))


def install(gate: Gate, plan: Plan, *, allow_tools: bool) -> str:
    """Take the pending steps. Return what went wrong, if anything did."""
    try:
        # Hosts keep a marketplace's path, and the package's own changes with the version of Python.
        for part in _MARKETPLACE:
            shutil.copytree(
                files.BUNDLE / part,
                files.private_folder(_marketplace(gate)) / part,
                dirs_exist_ok=True,
            )
        trust.point_launcher(gate.home, again=False)
        if not plan.host.home().is_dir():
            files.private_folder(plan.host.home())
        for step in plan.pending(permits=False) + (
            plan.pending(permits=True) if allow_tools else []
        ):
            step.apply()
    except (Invalid, OSError) as error:
        return _explained(error)
    gate.audit.log("install", host=plan.host.name)
    return ""


def uninstall(gate: Gate, plan: Plan) -> str:
    try:
        for step, _ in reversed(plan.steps):
            if step.state() != "missing":
                step.undo()
    except (Invalid, OSError) as error:
        return _explained(error)
    gate.audit.log("uninstall", host=plan.host.name)
    return ""


def purge(gate: Gate) -> None:
    """Erase moorline's own files by name, since MOORLINE_HOME may hold others. The policy stays."""
    home = gate.home
    gate.confirm(
        "Erasing all memory",
        f"Erase every project's notes and history in {home.data}? This cannot be undone.",
    )
    gate.opened.close()
    for folder in (
        home.data / "projects",
        home.personal.parent,
        _marketplace(gate),
        home.config / "trust",
    ):
        if folder.exists():
            shutil.rmtree(folder)
    for pattern in ("registry.db*", "audit*.log", "before-restore-*.zip"):
        for path in home.data.glob(pattern):
            path.unlink()
