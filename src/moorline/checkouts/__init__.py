"""This package reads git's own files, because the hook runs no other program, git included."""

import os
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import chain, islice
from pathlib import Path

_BRANCH_PREFIX = "ref: refs/heads/"
_POINTER_BYTES = 4_096
_HASH_CHARS = 64  # of SHA-256, the longer of git's two
INCLUDE_DEPTH = 10  # git's own limit, which also ends a file that includes itself
# The hook reads reflogs at every start, so only this much of them is looked at.
_LOG_TAIL_BYTES = 16_384
_LOG_FILES = 30
_LOG_ENTRIES = 200
_TRACKED_BRANCHES = 10


def top_of(folder: str) -> Path | None:
    """Returns the working tree that a folder is in, or the folder itself outside git.

    None if it is gone.
    """
    if not os.path.isdir(folder):
        return None
    start = Path(os.path.realpath(folder))
    for top in (start, *start.parents):
        if os.path.lexists(top / ".git") or os.path.lexists(top / ".jj"):
            return top
    return start


def branch_at(top: Path) -> str:
    """Returns the branch, or "" outside git, on a detached head, or if it cannot be read."""
    git = pointed_to(top / ".git") or top / ".git"
    head = ref(git, "HEAD")
    return head.removeprefix(_BRANCH_PREFIX) if head.startswith(_BRANCH_PREFIX) else ""


def ref(git: Path, name: str) -> str:
    """Returns a commit, or `ref: ` and another ref's name, or "" if there is no such ref."""
    if os.path.isdir(git / "reftable"):
        from moorline.checkouts import reftable

        return reftable.ref(git, name)
    if loose := text_of(git / name).strip():
        return loose
    before, found, _ = text_of(git / "packed-refs").partition(f" {name}\n")
    return before[-_HASH_CHARS - 1 :].rpartition("\n")[2] if found else ""


def head_log(git: Path) -> Iterator[tuple[str, str]]:
    """Returns the commit and message of HEAD's latest updates, newest first."""
    if os.path.isdir(git / "reftable"):
        return _reftable_log(git, "HEAD")
    return _log_file(git / "logs" / "HEAD")


def remote_log(git: Path, remote: str) -> Iterator[tuple[str, str]]:
    """Returns the commit and message of the latest updates of a remote's branches."""
    prefix = f"refs/remotes/{remote}/"
    likeliest = [prefix + branch for branch in _branches_in_use(git)]
    if os.path.isdir(git / "reftable"):
        return chain.from_iterable(_reftable_log(git, name) for name in (*likeliest, prefix))
    others = islice(_files_under(git / "logs" / prefix), _LOG_FILES)
    files = chain((git / "logs" / name for name in likeliest), others)
    return chain.from_iterable(map(_log_file, files))


def _branches_in_use(git: Path) -> list[str]:
    """Returns the current branch, the usual trunks, and those last given an upstream."""
    upstreams = [
        value.removeprefix("refs/heads/")
        for key, value in config(git).items()
        if key.startswith("branch.") and key.endswith(".merge")
    ]
    current = ref(git, "HEAD").removeprefix(_BRANCH_PREFIX)
    return list(dict.fromkeys([current, "main", "master", *upstreams[-_TRACKED_BRANCHES:]]))


def _files_under(top: Path) -> Iterator[Path]:
    """Unlike `os.walk`, it lists no more of a folder than is asked for."""
    with suppress(OSError), os.scandir(top) as listing:
        for entry in listing:
            if entry.is_dir(follow_symlinks=False):
                yield from _files_under(Path(entry.path))
            else:
                yield Path(entry.path)


def _reftable_log(git: Path, prefix: str) -> Iterator[tuple[str, str]]:
    from moorline.checkouts import reftable

    return islice(reftable.log(git, prefix), _LOG_ENTRIES)


def _log_file(file: Path) -> Iterator[tuple[str, str]]:
    """A line is the old commit, the new one, who and when, a tab, and the message."""
    try:
        with file.open("rb") as opened:
            start = max(0, opened.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES)
            opened.seek(start)
            if start:
                opened.readline()
            lines = os.fsdecode(opened.read()).split("\n")
    except (OSError, ValueError):
        return
    for line in reversed(lines):
        update, _, message = line.partition("\t")
        if len(words := update.split(" ", 2)) == 3:
            yield words[1], message


def is_git_directory(path: Path) -> bool:
    return os.path.isfile(path / "HEAD") and os.path.isdir(path / "objects")


def pointed_to(file: Path) -> Path | None:
    """Returns the path that one of git's pointer files holds."""
    try:
        with file.open("rb") as opened:
            target = os.fsdecode(opened.readline(_POINTER_BYTES)).removeprefix("gitdir:").strip()
        return Path(os.path.realpath(file.parent / target))
    except (OSError, ValueError):
        return None


def config(git: Path) -> dict[str, str]:
    """Returns the first value of each key, named as in `git config`, if the file can be read."""
    values: dict[str, str] = {}
    for key, value in settings(git / "config", git):
        values.setdefault(key, value)
    return values


def settings(file: Path, git: Path, depth: int = 0) -> Iterator[tuple[str, str]]:
    """Gives each key and value of a config file, and of the files that it includes for `git`."""
    section = ""
    for line in text_of(file).removeprefix("\ufeff").splitlines():
        setting = line.strip()
        if setting.startswith("["):
            heading, _, setting = setting[1:].partition('"]' if '"]' in setting else "]")
            name, _, subsection = heading.partition(" ")
            section = ".".join(filter(None, [name.lower(), subsection.strip('" ')]))
        if "=" not in setting or setting.lstrip().startswith(("#", ";")):
            continue
        name, _, written = setting.partition("=")
        key, value = f"{section}.{name.strip().lower()}", _value(written)
        yield key, value
        if depth < INCLUDE_DEPTH and _is_include(key, file, git):
            yield from settings(file.parent / os.path.expanduser(value), git, depth + 1)


def _value(written: str) -> str:
    """Returns a value without its quotation marks, or the comment that follows it."""
    value = ""
    for number, part in enumerate(written.split('"')):
        is_quoted = number % 2
        code = part if is_quoted else part.partition("#")[0].partition(";")[0]
        value += code
        if code != part:
            break
    return value.strip().replace("\\\\", "\\")


def _is_include(key: str, file: Path, git: Path) -> bool:
    """Of the conditions that `includeIf` can have, only `gitdir` is ever taken to hold."""
    if not key.startswith("includeif.gitdir") or not key.endswith(".path"):
        return key == "include.path"
    condition, _, pattern = key.removesuffix(".path").partition(":")
    if pattern.endswith("/"):
        pattern += "*"
    if pattern.startswith(("~", "./")):
        pattern = (file.parent / os.path.expanduser(pattern)).as_posix()
    elif not os.path.isabs(pattern):
        pattern = f"*/{pattern}"
    if condition.endswith("/i"):
        return fnmatchcase(git.as_posix().lower(), pattern.lower())
    return fnmatchcase(git.as_posix(), pattern)


def text_of(file: Path) -> str:
    """Returns a file's text, which is empty if it cannot be read."""
    try:
        return os.fsdecode(file.read_bytes())
    except (OSError, ValueError):
        return ""
