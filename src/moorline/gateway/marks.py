"""What tells one repository from another, wherever it lies. It is read without running git."""

import hashlib
import os
from pathlib import Path

from moorline import checkouts
from moorline.errors import Refused
from moorline.gateway.probe import Tree
from moorline.hosts.base import entries
from moorline.records import Marks

_COMMIT_LENGTHS = (40, 64)  # SHA-1 and SHA-256, in hexadecimal
_SYMBOLIC_DEPTH = 3
_COMMITS_KEPT = 4
_REMOTE_TIPS = ("HEAD", "main", "master")


def read(tree: Tree) -> Marks:
    """Outside git there are none."""
    if not tree.git:
        return Marks()
    git = Path(tree.git)
    try:
        birth = _birth(git)
        if os.path.lexists(git / "config"):
            (git / "config").open("rb").close()
    except OSError as error:
        cause = f"{git} cannot be read ({error.strerror}), so its project is unknown"
        raise Refused("binding", cause, "Check its permissions") from None
    name, url = _remote(git)
    refs = [f"refs/remotes/{name}/{tip}" for tip in _REMOTE_TIPS if name]
    shared = next(filter(None, (_commit_of(git, ref) for ref in refs)), "")
    commits = dict.fromkeys(filter(None, [shared, _commit_of(git, "HEAD")]))
    return Marks(birth, of_remote(url), tuple(commits))


def updated(known: Marks, now: Marks) -> Marks:
    """The oldest commits seen are kept beside the newest: a clone is likeliest to have those."""
    if known.birth != now.birth:
        return now
    older = [commit for commit in known.commits if commit not in now.commits]
    kept = {*older[: _COMMITS_KEPT - len(now.commits)], *now.commits}
    in_order = dict.fromkeys([*known.commits, *now.commits])
    return now._replace(commits=tuple(commit for commit in in_order if commit in kept))


def _birth(git: Path) -> str:
    """Inode numbers are soon used again, so the time of a file that git writes once is added."""
    try:
        status = os.stat(git / "description")
    except FileNotFoundError:
        return ""
    return f"{status.st_ino}:{status.st_mtime_ns}"


def _remote(git: Path) -> tuple[str, str]:
    """The name and URL of `origin`, or else of the first remote."""
    urls = {
        key.removeprefix("remote.").removesuffix(".url"): value
        for key, value in checkouts.config(git).items()
        if key.startswith("remote.") and key.endswith(".url")
    }
    name = "origin" if "origin" in urls else next(iter(urls), "")
    return name, urls.get(name, "")


def local_source(tree: Tree) -> str:
    """The folder on this machine that the repository was cloned from, if there is one."""
    url = _remote(Path(tree.git))[1].removeprefix("file://") if tree.git else ""
    return url if os.path.isabs(url) and os.path.isdir(url) else ""


def of_remote(url: str) -> str:
    """The same for every way of writing one remote. It is hashed, and holds no user or token."""
    if not url:
        return ""
    _, has_scheme, address = url.partition("?")[0].rpartition("://")
    address = address.rpartition("@")[2]
    host, _, path = address.replace("\\", "/").partition("/" if has_scheme else ":")
    place = f"{host.partition(':')[0]}/{path}".lower().strip("/").removesuffix(".git").strip("/")
    return hashlib.sha256(place.encode(errors="replace")).hexdigest()[:32]


def _commit_of(git: Path, ref: str) -> str:
    for _ in range(_SYMBOLIC_DEPTH):
        content = checkouts.text_of(git / ref).strip() or _packed(git, ref)
        if not content.startswith("ref: refs/"):
            return content if _is_commit(content) else ""
        ref = content.removeprefix("ref: ")
    return ""


def _packed(git: Path, ref: str) -> str:
    before, found, _ = checkouts.text_of(git / "packed-refs").partition(f" {ref}\n")
    return before[-max(_COMMIT_LENGTHS) - 1 :].rpartition("\n")[2] if found else ""


def _is_commit(text: str) -> bool:
    return len(text) in _COMMIT_LENGTHS and not text.strip("0123456789abcdef")


def has_any(tree: Tree, commits: tuple[str, ...]) -> bool:
    """Whether the repository holds one of these commits."""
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
