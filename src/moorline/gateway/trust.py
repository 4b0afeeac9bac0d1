"""This module enforces rule 4.

Code runs for memory only while its sha256 is the one that the user trusted.
"""

import hashlib
import json
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from moorline import files, platforms
from moorline.errors import Invalid, Refused
from moorline.home import Home
from moorline.store.database import unwritable
from moorline.text.budget import counted

_READ_BYTES = 64 * 1024
_VERSION_FILE = "__init__.py"
_FILES_NAMED = 3  # of those that changed; a refusal is one line
_TRUST_AGAIN = (
    "If you upgraded moorline, run `moorline trust` or `moorline install`; if not, reinstall it"
)


def executable() -> Path:
    """Returns this installation's `moorline` script."""
    started = Path(sys.argv[0]) if sys.argv else Path()
    if started.name in ("moorline", platforms.SCRIPT):
        return started.with_name(platforms.SCRIPT).resolve()
    import sysconfig

    return Path(sysconfig.get_path("scripts"), platforms.SCRIPT)


def _digest(path: str | Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _installation() -> dict[str, str]:
    digests = {}
    if executable().is_file():
        digests["executable"] = _digest(executable())
    digests.update(_digests_under(str(files.PACKAGE)))
    digests.update(_digests_under(str(files.BUNDLE / "templates")))
    return digests


def _digests_under(top: str, within: str = "") -> dict[str, str]:
    """Returns the digests by relative path.

    Every hook runs this, so it uses neither pathlib nor file objects.
    """
    digests = {}
    for entry in os.scandir(top):
        if entry.name.startswith(".") or entry.name in ("__pycache__", "bundle"):
            continue
        if entry.is_dir():
            digests.update(_digests_under(entry.path, f"{within}{entry.name}/"))
        else:
            digests[within + entry.name] = _small_files_digest(entry.path)
    return digests


def _small_files_digest(path: str) -> str:
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        digest = hashlib.sha256()
        while chunk := os.read(descriptor, _READ_BYTES):
            digest.update(chunk)
        return digest.hexdigest()
    finally:
        os.close(descriptor)


def _record(home: Home, subject: str) -> Path:
    """Each trusted thing has its own file, so that two first uses never race."""
    return home.config / "trust" / f"{hashlib.sha256(os.fsencode(subject)).hexdigest()[:16]}.json"


def _write(path: Path, content: bytes) -> None:
    try:
        files.replace(path, content)
    except OSError as error:
        raise unwritable(path, error.strerror) from None


def _changed(record: Path, digests: dict[str, str]) -> list[str]:
    try:
        trusted = dict(json.loads(record.read_bytes())["sha256"])
    except (OSError, ValueError, LookupError, TypeError):
        return [str(record)]
    names = trusted.keys() | digests.keys()
    return sorted(name for name in names if trusted.get(name) != digests.get(name))


def _pin(home: Home, subject: str, digests: dict[str, str], **facts: str) -> None:
    content = json.dumps({"subject": subject, **facts, "sha256": digests}, indent=1)
    _write(_record(home, subject), content.encode())


def _version() -> str:
    """Returns the version on disk. A running server may have loaded an earlier one."""
    try:
        source = (files.PACKAGE / _VERSION_FILE).read_bytes()
    except OSError:
        return "unknown"
    match = re.search(rb'(?m)^__version__ = "([\w.+!-]{1,40})"', source)
    return match[1].decode() if match else "unknown"


def _pin_installation(home: Home) -> None:
    _pin(home, os.path.realpath(sys.prefix), _installation(), version=_version())


def drift(home: Home) -> list[str]:
    """Returns the files of this installation that are not as trusted.

    The first use of an installation trusts it.
    """
    if not files.PACKAGE.is_dir():
        cause = "moorline was reinstalled or removed while this was running"
        raise Refused("trust", cause, "Restart the agent's session")
    record = _record(home, os.path.realpath(sys.prefix))
    if not os.path.lexists(record):
        _pin_installation(home)
        return []
    return _changed(record, _installation())


def difference(home: Home, changed: list[str]) -> str:
    """Returns both versions and the files that `drift` found, as a clause for the user."""
    record, now = _record(home, os.path.realpath(sys.prefix)), _version()
    if changed == [str(record)]:
        return f"it is {now}, and the record of what was trusted cannot be read ({record})"
    before = json.loads(record.read_bytes()).get("version")
    if before == now or _VERSION_FILE not in changed:
        versions = f"it is still {now}"
    elif before:
        versions = f"it was {before} and is now {now}"
    else:
        versions = f"it was a release that did not record its version, and is now {now}"
    # The program and the text that agents are given matter most to whoever must decide.
    ranked = sorted(changed, key=lambda name: (name.endswith(".py"), name == _VERSION_FILE))
    names = ", ".join(ranked[:_FILES_NAMED])
    if len(ranked) > _FILES_NAMED:
        names += f" and {len(ranked) - _FILES_NAMED} more"
    return f"{versions}, with changes in {counted(len(changed), 'file')} ({names})"


def refusal(home: Home, changed: list[str]) -> Refused:
    cause = f"moorline has changed since it was trusted: {difference(home, changed)}"
    return Refused("trust", cause, _TRUST_AGAIN)


def question(home: Home, changed: list[str]) -> str:
    if not changed:
        return f"Trust {executable()}?"
    return f"moorline has changed: {difference(home, changed)}. Trust {executable()}?"


def point_launcher(home: Home, *, again: bool) -> None:
    """Tell the plugin's launcher which executable to run, as a line of `sha256sum` output."""
    path = home.config / "trust" / "executable"
    if (again or not os.path.lexists(path)) and executable().is_file():
        _write(path, f"{_digest(executable())}  ".encode() + os.fsencode(executable()) + b"\n")
        _write(path.with_name("version"), f"{_version()}\n".encode())  # for the launcher's refusal


def launched(home: Home) -> Path | None:
    """Returns the executable that the plugin's launcher runs, once it has been told."""
    path = home.config / "trust" / "executable"
    if not path.is_file():
        return None
    _, _, name = os.fsdecode(path.read_bytes()).partition("  ")
    return Path(name.rstrip("\n"))


def trust_installation(home: Home) -> None:
    _pin_installation(home)
    point_launcher(home, again=True)


def _program(command: Sequence[str]) -> dict[str, str]:
    """Digests the program and its file arguments, since a script matters as much as Python."""
    try:
        return {part: _digest(part) for part in (command[0], *filter(os.path.isfile, command[1:]))}
    except OSError as error:
        raise Invalid(
            f"{error.filename} cannot be read: {error.strerror}", "Correct `model.command`"
        ) from None


def trust_program(home: Home, command: Sequence[str]) -> dict[str, str]:
    digests = _program(command)
    _pin(home, json.dumps(list(command)), digests)
    return digests


def is_trusted(home: Home, command: Sequence[str]) -> bool:
    return not _changed(_record(home, json.dumps(list(command))), _program(command))


def check_program(home: Home, command: Sequence[str]) -> None:
    record = _record(home, json.dumps(list(command)))
    if not record.exists():
        raise Refused(
            "trust",
            f"The model command {command[0]} is not trusted",
            "Run `moorline trust --model`",
        )
    if changed := _changed(record, _program(command)):
        remedy = "If you changed it, run `moorline trust --model`"
        raise Refused("trust", f"{changed[0]} has changed since it was trusted", remedy)
