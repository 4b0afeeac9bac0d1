"""This module finds whether an agent runs this command, and where it started (rules 2 and 3).

A terminal proves nothing, since an agent's shell may have one. A host's variable shows an agent,
and so does descent from a process that the hook or the server has served. Each such process has an
empty file in the data folder. Its name holds a hash of the project's folder, and not the folder,
because memory may be off there.
"""

import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from moorline import files, hosts, processes
from moorline.gateway.projects.probe import probe
from moorline.home import Home
from moorline.hosts.base import entries, is_shared_folder
from moorline.processes import Process
from moorline.text.budget import fingerprint
from moorline.text.dates import DAY

# What stands between a host and moorline, as in `sh -c "…/launch.sh hook codex"`.
_WRAPPER = r"(?:moorline|launch\.sh)\S* (?:hook|mcp)\b"
_SHELLS = ("sh", "ash", "bash", "dash", "ksh", "zsh", "fish", "nu", "tcsh", "csh", "xonsh")
_WINDOWS_SHELLS = ("cmd", "powershell", "pwsh")
_RUNS_A_COMMAND = r"-[a-z]*c[a-z]?|--?command|-encodedcommand|-file|/c"
_TAKES_A_FILE = ("--rcfile", "--init-file")  # by which editors add their own start-up to a shell
_EDITOR, _AGENT = "editor", "agent"


class Agent(NamedTuple):
    """This describes the agent that is running this command."""

    served_in: frozenset[str] = frozenset()  # the `place` of each project that its host was given
    folder: str = ""  # its host's working directory, if the system says


def place(root: str) -> str:
    return fingerprint(os.path.normcase(root))


def record_host(home: Home, host: str, folder: str) -> None:
    """Remembers the process that this hook or server is serving. `folder` may be unknown.

    It is called before any check, since an agent that is refused memory is still an agent.
    """
    if home.policy.exists() and not home.registry.exists():
        return  # memory may be off everywhere, and there is none to guard yet
    kind = _EDITOR if hosts.may_be_editor(host) else _AGENT
    root = probe(folder).root if os.path.isdir(folder) else ""
    with suppress(OSError):  # in a folder that cannot be written, nothing is read either
        for process in _served_processes():
            path = home.data / "agents" / f"{process.name}.{kind}.{root and place(root)}"
            if not path.exists():
                _drop_ended(files.private_folder(path.parent))
                path.touch(mode=0o600)


def _served_processes() -> list[Process]:
    served = []
    for process in processes.ancestors():
        if _is_interactive_shell(process) or _has_another_home(process):
            break  # the user ran it by hand, or a program is trying it out in a scratch folder
        served.append(process)
        if not re.search(_WRAPPER, " ".join(process.command)):
            break
    return served


def hosts_variable(name: str) -> str:
    """Returns a variable of the process that this server is serving, if the system will say."""
    served = _served_processes()
    return processes.environment(served[-1]).get(name, "") if served else ""


def _drop_ended(folder: Path) -> None:
    """A record is kept for a day at least, since its process may live in another container."""
    for entry in entries(folder):
        name = entry.name.partition(".")[0]
        with suppress(OSError, ValueError):
            if time.time() - entry.stat().st_mtime > DAY:
                process = processes.find(int(name.partition("-")[0]))
                if not process or process.name != name:
                    os.unlink(entry.path)


def running_this(home: Home) -> Agent | None:
    """Returns the agent that is running this command or program, if one is."""
    records = [entry.name.split(".") for entry in entries(home.data / "agents")]
    variables = hosts.agent_variables()
    if not records and not variables:
        return None
    lineage = list(processes.ancestors())
    through_a_terminal = False
    for process in lineage:
        own = [record for record in records if record[0] == process.name]
        is_agent = any(kind == _AGENT for _, kind, _ in own)
        if own and (is_agent or variables or not through_a_terminal):
            served_in = frozenset(where for _, _, where in own if where)
            return Agent(served_in, _project_folder_of(process))
        through_a_terminal |= _is_interactive_shell(process)
    if not variables:
        return None
    return Agent(folder=_folder_of_setter(variables, lineage))


def _folder_of_setter(variables: list[str], lineage: list[Process]) -> str:
    """A host that was never served is the nearest ancestor that started without the variables."""
    for process in lineage:
        environment = processes.environment(process)
        if not environment or _has_another_home(process):
            break
        if not all(environment.get(name) for name in variables):
            return _project_folder_of(process)
    return ""


def _project_folder_of(host: Process) -> str:
    folder = processes.working_directory(host)
    return folder if os.path.isdir(folder) and not is_shared_folder(folder) else ""


def _has_another_home(process: Process) -> bool:
    variable = "USERPROFILE" if os.name == "nt" else "HOME"
    own = os.environ.get(variable)
    return processes.environment(process).get(variable, own) != own


def _is_interactive_shell(process: Process) -> bool:
    """A shell that was given no command and no script is one that somebody types into."""
    program, *arguments = process.command
    name = os.path.basename(program).lower().removeprefix("-").removesuffix(".exe")
    if name not in _SHELLS + _WINDOWS_SHELLS:
        return False
    if "-noexit" in map(str.lower, arguments):
        return True
    for previous, argument in zip([program, *arguments], arguments, strict=False):
        if re.fullmatch(_RUNS_A_COMMAND, argument.lower()):
            return False
        if name in _SHELLS and not argument.startswith("-") and previous not in _TAKES_A_FILE:
            return False
    return True
