"""This module takes apart a script that runs several commands and prints their results as JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from moorline.hosts.codex.code_mode import STRING, literal

_CALL = r"\btools\.exec_command\("
_LIST = rf"\[\s*+((?:{STRING}\s*+,?\s*+)++)\]"
_PRINTS_AS_THEY_END = r"\.then\(|\basync\b"
_RESULT_FIELDS = frozenset({"chunk_id", "exit_code", "session_id"})


class Result(NamedTuple):
    output: str
    status: int | None


def paired(script: str, printed: str) -> list[tuple[dict[str, str], Result]]:
    """Returns each command's arguments with its result, or none if they cannot be told apart."""
    commands = _commands(script)
    results = [result for _, found in _pieces(printed) for result in found]
    if len(commands) < 2 or len(commands) != len(results):
        return []
    if re.search(_PRINTS_AS_THEY_END, script):
        return []
    return list(zip(commands, results, strict=True))


def joined(printed: str) -> Result | None:
    """Returns the results as one, with the status of the first failure. None if there are none."""
    texts: list[str] = []
    statuses: list[int | None] = []
    for text, results in _pieces(printed):
        texts += [result.output.rstrip("\n") for result in results] or [text]
        statuses += [result.status for result in results]
    if not statuses:
        return None
    unfailed = None if None in statuses else 0
    return Result("\n".join(texts).strip(), next(filter(None, statuses), unfailed))


def _commands(script: str) -> list[dict[str, str]]:
    """A script spells out each call, or maps one call over a list of commands."""
    calls = re.split(_CALL, script)[1:]
    commands = [{"cmd": _field("cmd", one), "workdir": _field("workdir", one)} for one in calls]
    if all(command["cmd"] for command in commands):
        return commands
    lists = re.findall(_LIST, script)
    if len(calls) == len(lists) == 1 and re.match(r"\s*\{\s*cmd(?:: ?\w+)?\s*[,}]", calls[0]):
        return [commands[0] | {"cmd": literal(one)} for one in re.findall(STRING, lists[0][0])]
    return []


def _field(name: str, call: str) -> str:
    found = re.search(rf"\b{name}\"?: ?{STRING}\s*[,}}]", call)
    return literal(found[1]) if found else ""


def _pieces(printed: str) -> Iterator[tuple[str, list[Result]]]:
    """Yields each line, or each JSON value that begins a line, with the results that it holds."""
    # A line of a pretty-printed value is indented, or closes it.
    for piece in re.split(r"\n(?![ \]}])", printed):
        try:
            yield piece, list(_results(json.loads(piece)))
        except (ValueError, RecursionError):
            yield piece, []


def _results(value: Any) -> Iterator[Result]:
    """Finds results however the script has nested them, as `Promise.allSettled` does."""
    if isinstance(value, list):
        for member in value:
            yield from _results(member)
    elif not isinstance(value, dict):
        return
    elif isinstance(value.get("output"), str) and _RESULT_FIELDS & value.keys():
        status = value.get("exit_code")
        yield Result(value["output"], status if isinstance(status, int) else None)
    elif value.get("status") == "rejected":
        yield Result(str(value.get("reason") or "The call failed."), 1)
    else:
        yield from _results(list(value.values()))
