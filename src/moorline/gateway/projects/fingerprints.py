"""Fingerprints tell one repository or folder from another. They are read without running git."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from moorline import checkouts
from moorline.checkouts import remotes
from moorline.errors import Refused
from moorline.gateway.projects.creation_time import creation_time
from moorline.gateway.projects.probe import Tree
from moorline.hosts.base import entries
from moorline.records import Fingerprints

_COMMIT_LENGTHS = (40, 64)  # SHA-1 and SHA-256, in hexadecimal
_SYMBOLIC_DEPTH = 3
_KEPT = 4  # of a folder's commits, and of its own work
_NEWEST_WORK = 2  # which leaves room for the oldest
_FILES_LOOKED_AT = 200  # a folder outside git may be a home folder, with thousands
_REMOTE_TIPS = ("HEAD", "main", "master")
_PLAIN = "folder "  # starts the birth of a folder outside git


def read(tree: Tree) -> Fingerprints:
    if not tree.git:
        return _of_plain_folder(tree.root)
    git = Path(tree.git)
    try:
        birth = _birth(git)
        if os.path.lexists(git / "config"):
            (git / "config").open("rb").close()
    except OSError as error:
        cause = f"{git} cannot be read ({error.strerror}), so its project is unknown"
        raise Refused("binding", cause, "Check its permissions") from None
    every_remote = remotes.of(git)
    remote = shared = ""
    if every_remote:
        remote = of_remote(every_remote[0].url)
        tips = (f"refs/remotes/{every_remote[0].name}/{tip}" for tip in _REMOTE_TIPS)
        shared = next(filter(None, (_commit_of(git, tip) for tip in tips)), "")
    commits = dict.fromkeys(filter(None, [shared, _commit_of(git, "HEAD")]))
    work = tuple(islice(commits_made_in(tree), _NEWEST_WORK))[::-1]
    return Fingerprints(birth, remote, tuple(commits), _pushed_to(git, every_remote), work)


def updated(known: Fingerprints, now: Fingerprints) -> Fingerprints:
    """Returns what to remember of a folder that is still the same project."""
    if known.remote == now.remote and not now.pushed:
        # A reflog goes with its branch, and a new clone has none.
        now = now._replace(pushed=known.pushed)
    if not is_same_birth(known.birth, now.birth):
        return now
    commits = _oldest_and_newest(known.commits, now.commits)
    if is_plain(now):
        return now  # a file's earlier states are gone
    return now._replace(commits=commits, work=_oldest_and_newest(known.work, now.work))


def _oldest_and_newest(known: tuple[str, ...], now: tuple[str, ...]) -> tuple[str, ...]:
    """The oldest commits seen are kept beside the newest: a clone is likeliest to have those."""
    older = [commit for commit in known if commit not in now]
    return (*older[: _KEPT - len(now)], *now)


def _birth(git: Path) -> str:
    """Inode numbers are soon used again, so the times of a file that git writes once are added.

    A copy can have the time at which the file was written, but not that of its inode's change.
    """
    try:
        status = os.stat(git / "description")
    except FileNotFoundError:  # git's template had none
        created = creation_time(str(git))
        return f"{os.stat(git).st_ino}:{created}" if created else ""
    return f"{status.st_ino}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def birth_time(birth: str) -> int:
    """Returns the time in nanoseconds, or 0 if the file system did not say."""
    return int(birth.split(":")[1]) if birth else 0


def is_same_birth(known: str, now: str) -> bool:
    """An earlier release recorded only a birth's first two parts."""
    return bool(known) and f"{now}:".startswith(f"{known}:")


def folder_birth(folder: str) -> str:
    try:
        return f"{_PLAIN}{os.stat(folder).st_ino}:{creation_time(folder)}"
    except OSError:
        return ""


def is_plain(known: Fingerprints) -> bool:
    """Returns whether these are the fingerprints of a folder outside git."""
    return known.birth.startswith(_PLAIN)


def _of_plain_folder(folder: str) -> Fingerprints:
    """A file that is older than its folder came from elsewhere, perhaps from a template."""
    birth = folder_birth(folder)
    born = birth_time(birth)
    written_here = [stamp for time, stamp in sorted(file_stamps(folder)) if time >= born]
    return Fingerprints(birth, work=tuple(written_here[:_KEPT]))


def file_stamps(folder: str) -> Iterator[tuple[int, str]]:
    """Returns when each of a folder's files was written, and a hash of time, name and size."""
    with suppress(OSError), os.scandir(folder) as listing:
        for entry in islice(listing, _FILES_LOOKED_AT):
            if entry.is_file(follow_symlinks=False):
                status = entry.stat()
                yield status.st_mtime_ns, _hash(f"{entry.name} {status.st_size} {status.st_mtime}")


def commits_made_in(tree: Tree) -> Iterator[str]:
    """Returns the latest commits that were made here and not fetched, newest first."""
    for commit, message in checkouts.head_log(Path(tree.git)):
        if message.startswith("commit"):
            yield commit


def was_cloned(tree: Tree) -> bool:
    log = checkouts.head_log(Path(tree.git)) if tree.git else ()
    return any(message.startswith("clone:") for _, message in log)


def _pushed_to(git: Path, every_remote: list[remotes.Remote]) -> tuple[str, ...]:
    """Work that goes to `origin` is at home there, though a fix may be pushed upstream too."""
    pushed = []
    for remote in every_remote:
        if any(
            message == "update by push" for _, message in checkouts.remote_log(git, remote.name)
        ):
            pushed.append(of_remote(remote.push_url))
            if remote.name == "origin":
                break
    return tuple(pushed)


def of_remote(url: str) -> str:
    """Returns a value that is the same for every way of writing one remote.

    It is hashed, and holds no user or token.
    """
    return _hash(remotes.address(url)) if url else ""


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def _commit_of(git: Path, ref: str) -> str:
    for _ in range(_SYMBOLIC_DEPTH):
        content = checkouts.ref(git, ref)
        if not content.startswith("ref: refs/"):
            return content if _is_commit(content) else ""
        ref = content.removeprefix("ref: ")
    return ""


def _is_commit(text: str) -> bool:
    return len(text) in _COMMIT_LENGTHS and not text.strip("0123456789abcdef")


def has_any(tree: Tree, commits: tuple[str, ...]) -> bool:
    """Returns whether the repository holds one of these commits."""
    if not tree.git:
        return False
    objects = Path(tree.git, "objects")
    borrowed = checkouts.text_of(objects / "info" / "alternates").splitlines()
    stores = [objects, *(objects / folder for folder in borrowed)]
    return any(_holds(store, commit) for store in stores for commit in filter(_is_commit, commits))


def _holds(objects: Path, commit: str) -> bool:
    import mmap

    if os.path.exists(objects / commit[:2] / commit[2:]):
        return True
    try:
        for entry in entries(objects / "pack"):
            if entry.name.endswith(".idx") and entry.stat().st_size:
                # A pack's index lists the name of each of its objects, as bytes.
                with (
                    open(entry.path, "rb") as file,
                    mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as index,
                ):
                    if index.find(bytes.fromhex(commit)) >= 0:
                        return True
    except OSError:
        return False
    return False
