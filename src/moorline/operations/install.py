"""This module wires hosts to this installation, and takes it all out again."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from moorline import files, hosts, platforms
from moorline.errors import Invalid, NotFound, Refused
from moorline.gateway import trust
from moorline.gateway.door import Gate
from moorline.gateway.projects.probe import probe
from moorline.home import Home
from moorline.hosts import HOSTS
from moorline.hosts.base import Host
from moorline.hosts.wiring import without_sh
from moorline.hosts.wiring.steps import Command, Setting, Step
from moorline.operations import silent_hosts

_MARKETPLACE = (".claude-plugin", ".agents", "adapters/plugin")
_LOOSE_FILES = (
    "registry.db*",
    "catalog.db*",
    ".creating",
    ".locked",
    "audit*.log",
    "crashes.log",
    "wiring.json",
    "rescue.json",
    "before-restore-*.zip",
)

ARCHIVE = "archive"


class OpenQuestions:
    """These are the questions that `install` could not ask, for want of a terminal.

    Each is `ARCHIVE`, or the name of a host whose tools may be allowed. No other is asked again.
    """

    def __init__(self, home: Home) -> None:
        self._path = home.config / "open-questions"
        self._open = set(files.read_text(self._path).split()) if self._path.exists() else set()

    def __contains__(self, question: str) -> bool:
        return question in self._open

    def record(self, question: str, answer: bool | None) -> None:
        if answer is None:
            self._open.add(question)
        else:
            self._open.discard(question)
        if self._open:
            files.replace(self._path, "\n".join(sorted(self._open)).encode())
        else:
            self._path.unlink(missing_ok=True)


class Plan(NamedTuple):
    """A plan is a host's steps and their states. With a `problem`, none of them may be taken."""

    host: Host
    steps: tuple[tuple[Step, str], ...] = ()
    problem: str = ""

    @property
    def wired(self) -> bool:
        return any(state != "missing" for _, state in self.steps)

    @property
    def adds(self) -> bool:
        """Says whether a step is new, and not just one to bring up to date."""
        return any(state == "missing" and not step.permits for step, state in self.steps)

    def pending(self, *, permits: bool) -> list[Step]:
        return [step for step, state in self.steps if state != "done" and step.permits == permits]

    def disabled(self, folder: str) -> list[str]:
        """Says how the user disabled moorline in the host, which `install` leaves alone."""
        found = []
        for step, _ in self.steps:
            if isinstance(step, Command | Setting):
                found += step.disabled(Path(probe(folder).top))
        return found

    def to_undo(self) -> list[Step]:
        return [step for step, state in reversed(self.steps) if state != "missing"]


def present() -> list[Host]:
    return [one for one in HOSTS.values() if one.home().is_dir() or platforms.which(one.program)]


def _marketplace(gate: Gate) -> Path:
    return gate.home.data / "marketplace"


def _explained(error: Invalid | OSError) -> str:
    if isinstance(error, Invalid):
        return str(error)
    return f"{error.filename}: {error.strerror}. Check its permissions."


def is_wired_by_hand(gate: Gate, host: Host) -> bool:
    """Says whether the host names the program as PLUGIN.md does, without its full path."""
    on_path = platforms.which("moorline")
    if not on_path or not trust.executable().samefile(on_path):
        return False
    return not plan(gate, host, "moorline").pending(permits=False)


def plan(gate: Gate, host: Host, program: str = "") -> Plan:
    try:
        steps = host.wiring(program or str(trust.executable()), _marketplace(gate))
        return Plan(host, tuple((step, step.state()) for step in steps))
    except (Invalid, OSError) as error:
        return Plan(host, problem=_explained(error))


def obstacles(gate: Gate, plan: Plan, folder: str) -> list[str]:
    """Says why a wired host's sessions get no memory, each with its remedy."""
    if not plan.wired:
        return []
    if disabled := plan.disabled(folder):
        return disabled
    silence = silent_hosts.warning(gate, plan.host, folder)
    return [silence] if silence else []


class Installer:
    """Plans are made first, so that the user sees every step before any is taken."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self.open_questions = OpenQuestions(gate.home)

    def _plans(self, names: Sequence[str]) -> list[Plan]:
        """Makes a plan for each host named, or else for every one found."""
        chosen = [hosts.named(name) for name in names] or present()
        return [plan(self._gate, host) for host in chosen]

    def plans_to_install(self, names: Sequence[str]) -> list[Plan]:
        if plans := self._plans(names):
            return plans
        remedy = f"Name one of {', '.join(HOSTS)}"
        raise NotFound("No agent was found on PATH or in your home folder", remedy)

    def plans_to_uninstall(self, names: Sequence[str]) -> list[Plan]:
        return [plan for plan in self._plans(names) if plan.wired or plan.problem]

    def obstacles(self, plan: Plan, folder: str) -> list[str]:
        return obstacles(self._gate, plan, folder)

    def trust_upgrade(self) -> str:
        """Ask the user to trust what has changed. If they do not, return a warning."""
        gate = self._gate
        if not (changed := trust.drift(gate.home)):
            return ""
        subject = str(trust.executable())
        try:
            with gate.audited("trust"):
                gate.confirm("Trusting", trust.question(gate.home, changed))
        except Refused:
            gate.check_trust()
            return gate.warning
        trust.trust_installation(gate.home)
        gate.audit.log("trust", subject=subject)
        return ""

    def install(self, plans: Sequence[Plan], *, permitted: Sequence[Host]) -> list[Plan]:
        """Take the pending steps. Each plan comes back with its `problem`, if it met one.

        In the `permitted` hosts, the tools may then run unasked.
        """
        return self._carry_out(
            "install", plans, lambda plan: self._wire(plan, plan.host in permitted)
        )

    def uninstall(self, plans: Sequence[Plan]) -> list[Plan]:
        return self._carry_out("uninstall", plans, _unwire)

    def _carry_out(
        self, action: str, plans: Sequence[Plan], change: Callable[[Plan], None]
    ) -> list[Plan]:
        """One host's failure does not stop the others."""
        outcomes = []
        for plan in plans:
            if plan.problem:
                outcomes.append(plan)
                continue
            try:
                change(plan)
            except (Invalid, OSError) as error:
                outcomes.append(plan._replace(problem=_explained(error)))
            else:
                self._gate.audit.log(action, host=plan.host.name)
                outcomes.append(plan)
        return outcomes

    def _wire(self, plan: Plan, allow_tools: bool) -> None:
        # Hosts keep a marketplace's path, and the package's own changes with the version of Python.
        marketplace = files.private_folder(_marketplace(self._gate))
        for part in _MARKETPLACE:
            shutil.copytree(
                files.BUNDLE / part,
                marketplace / part,
                copy_function=shutil.copyfile,  # not the package's modes: they may be read-only
                dirs_exist_ok=True,
            )
        if platforms.IS_WINDOWS:
            without_sh.adapt(marketplace / "adapters/plugin", str(trust.executable()))
        trust.point_launcher(self._gate.home, again=False)
        if not plan.host.home().is_dir():
            files.private_folder(plan.host.home())
        steps = plan.pending(permits=False)
        if allow_tools:
            steps += plan.pending(permits=True)
        for step in steps:
            step.apply()

    def purge(self) -> None:
        """Erase moorline's own files by name, since MOORLINE_HOME may hold others.

        The policy stays.
        """
        gate = self._gate
        home = gate.home
        question = f"Erase every project's notes and history in {home.data}? This cannot be undone."
        with gate.audited("uninstall"):
            gate.confirm("Erasing all memory", question)
        gate.opened.close()
        projects, pins = home.data / "projects", home.config / "trust"
        agents = home.data / "agents"
        for folder in (projects, agents, home.personal.parent, _marketplace(gate), pins):
            if folder.exists():
                shutil.rmtree(folder)
        for pattern in _LOOSE_FILES:
            for path in home.data.glob(pattern):
                path.unlink()
        (home.config / "open-questions").unlink(missing_ok=True)


def _unwire(plan: Plan) -> None:
    for step, _ in reversed(plan.steps):
        if step.state() != "missing":  # as it is now, since undoing one step may undo another
            step.undo()
