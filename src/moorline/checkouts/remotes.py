"""This module finds where a repository's remotes are, however their addresses are written."""

import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from moorline.checkouts import INCLUDE_DEPTH, settings, text_of

_USUAL_PORTS = ("", "22", "80", "443", "9418")  # of ssh, http, https and git


class Remote(NamedTuple):
    name: str
    url: str
    push_url: str


def of(git: Path) -> list[Remote]:
    """Returns the remotes, `origin` first, each rewritten as `insteadOf` says."""
    own = list(settings(git / "config", git))
    urls: dict[str, str] = {}
    for key, value in own:
        if key.startswith("remote.") and key.endswith((".url", ".pushurl")):
            urls.setdefault(key.removeprefix("remote."), value)
    if not urls:
        return []
    rewrites = {}
    for key, value in (*_users_settings(git), *own):
        if key.startswith("url.") and key.endswith(".insteadof"):
            rewrites[value] = key.removeprefix("url.").removesuffix(".insteadof")

    def in_full(url: str) -> str:
        if short := max(filter(url.startswith, rewrites), key=len, default=""):
            url = rewrites[short] + url.removeprefix(short)
        return os.path.normpath(git.parent / url) if url.startswith(".") else url

    remotes = []
    for key, url in urls.items():
        name, _, setting = key.rpartition(".")
        if setting == "url":
            remotes.append(Remote(name, in_full(url), in_full(urls.get(f"{name}.pushurl", url))))
    return sorted(remotes, key=lambda remote: remote.name != "origin")


def _users_settings(git: Path) -> Iterator[tuple[str, str]]:
    xdg = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    files = [Path(xdg, "git", "config"), Path.home() / ".gitconfig"]
    if chosen := os.environ.get("GIT_CONFIG_GLOBAL"):
        files = [Path(chosen)]
    if not os.environ.get("GIT_CONFIG_NOSYSTEM"):
        files.insert(0, Path(os.environ.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig")))
    for file in files:
        yield from settings(file, git)


def address(url: str) -> str:
    """Returns one spelling for all ways to write a remote, such as `example.com/acme/app`.

    It holds no user or token, and a port only if that is an unusual one.
    """
    scheme, has_scheme, rest = url.partition("?")[0].rpartition("://")
    rest = rest.rpartition("@")[2].replace("\\", "/")
    server, has_path, path = rest.partition("/" if has_scheme else ":")
    host, _, port = server.partition(":")
    if "ssh" in scheme or (has_path and not has_scheme):
        host, usual_port = _behind_ssh_alias(host)
        port = port or usual_port
    if port not in _USUAL_PORTS:
        host = f"{host}:{port}"
    return f"{host}/{path.lstrip('/')}".lower().strip("/").removesuffix(".git").strip("/")


def _behind_ssh_alias(alias: str) -> tuple[str, str]:
    """Returns the host and port that the user's ssh configuration gives for a name."""
    found: dict[str, str] = {}
    for keyword, value in _ssh_settings(Path.home() / ".ssh" / "config", alias):
        found.setdefault(keyword, value)
    host = found.get("hostname", alias).replace("%h", alias)
    if host == f"ssh.{alias}":  # the same server's way in through a firewall, as GitHub has
        host = alias
    return host, found.get("port", "")


def _ssh_settings(file: Path, alias: str, depth: int = 0) -> Iterator[tuple[str, str]]:
    applies = True
    for line in text_of(file).splitlines():
        words = line.replace("=", " ").replace('"', "").split()
        if len(words) < 2:
            continue
        keyword, values = words[0].lower(), words[1:]
        if keyword in ("host", "match"):
            applies = keyword == "host" and _is_among(alias, values)
        elif applies and keyword == "include" and depth < INCLUDE_DEPTH:
            import glob

            for pattern in values:
                in_full = Path.home() / ".ssh" / os.path.expanduser(pattern)
                for included in sorted(glob.glob(str(in_full))):
                    yield from _ssh_settings(Path(included), alias, depth + 1)
        elif applies:
            yield keyword, values[0]


def _is_among(alias: str, patterns: list[str]) -> bool:
    matching = [pattern for pattern in patterns if _matches(alias, pattern.removeprefix("!"))]
    return bool(matching) and not any(pattern.startswith("!") for pattern in matching)


def _matches(alias: str, pattern: str) -> bool:
    # A file may name hundreds of hosts, and compiling a pattern for each would slow the hook.
    if "*" in pattern or "?" in pattern:
        return fnmatchcase(alias, pattern)
    return alias == pattern
