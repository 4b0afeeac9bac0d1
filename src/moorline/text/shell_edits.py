"""This module tells which files a shell command changes, judged from its text alone."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from moorline.text import paths, shell
from moorline.text.names import is_file

_READ_CHARS = 20_000  # a here-document may come before the step that matters
_MAY_CHANGE = r"(?i)>(?!&| ?/dev/)|\b(?:g?sed|perl|tee|mv|cp|rm|touch|python3?)\b|-(?:item|content)"
_IN_PLACE = r"-[Eanprsuwz0-9]*i.*|--in-place.*"  # as in -i, -i.bak and perl's -0pi
_SCRIPT_OPTION = r"-[Eanpirsuwz0-9]*[ef]|--expression|--file"  # the next word is not an operand
_CHANGE_EVERY_OPERAND = frozenset({"remove-item", "rm", "tee", "touch"})
_CHANGE_FIRST_OPERAND = frozenset({"add-content", "set-content"})
_MOVES = frozenset({"move-item", "mv"})
_COPIES = frozenset({"copy-item", "cp"})
_COMPARISONS = ("[[", "((", "if", "while")  # in which `>` may mean "greater"
_VARIABLE = r"\$\{(\w+)\}|\$(\w+)"
_ASSIGNMENT = (
    r"""(?m)(?:^|[;&] *)(\w+) ?= ?(?:(?:pathlib\.)?Path\()?["']?([\w./@-]+)["')]*(?=;| &|$)"""
)
# A literal or a variable, in open(…, "w"), Path(…).write_text or ….write_text.
_PYTHON_WRITE = (
    r"""\bopen\(([^,()\s]+), ?["'][wa]|Path\(([^,()\s]+)\)\.write_|\b(\w+)\.write_text\("""
)


class ShellEdit(NamedTuple):
    path: str  # which may be a pattern, such as src/*.py
    program: str
    is_last_step: bool


def of(command: str) -> list[ShellEdit]:
    """Returns the changes. What a formatter or a script on disk does cannot be told."""
    command = command[:_READ_CHARS]
    if not re.search(_MAY_CHANGE, command):
        return []
    values = {name: [value] for name, value in re.findall(_ASSIGNMENT, command)}
    steps = shell.redirected_steps(command)
    found, place = [], ""
    for step in steps:
        words, targets = step
        program = paths.name("".join(words[:1])).lower()
        if program == "cd" and words[1:]:
            place = paths.joined(place, _expanded(words[1], values)[0])
        elif program == "for" and words[2:3] == ["in"] and words[3:]:
            values[words[1]] = words[3:]
        elif not program.startswith(_COMPARISONS):
            for word in [*targets, *_changed(program, words[1:], command)]:
                for path in filter(_is_path, _expanded(word, values)):
                    found.append(ShellEdit(paths.joined(place, path), program, step is steps[-1]))
    return found


def _changed(program: str, arguments: list[str], command: str) -> list[str]:
    operands = [word for word in arguments if word and not word.startswith("-")]
    if program == "git" and arguments[:1] in (["mv"], ["rm"]) and "--cached" not in arguments:
        return _changed(arguments[0], arguments[1:], command)
    if program in ("sed", "gsed", "perl"):
        return _edited_in_place(arguments)
    if program in _CHANGE_EVERY_OPERAND:
        return operands
    if program in _CHANGE_FIRST_OPERAND:
        return operands[:1]
    if program in _MOVES:
        return [*operands[:-1], *_destinations(operands)]
    if program in _COPIES:
        return _destinations(operands)
    if program.startswith("python"):
        return list(_written_by_python(command))
    return []


def _edited_in_place(arguments: list[str]) -> list[str]:
    if not any(re.fullmatch(_IN_PLACE, word) for word in arguments):
        return []
    files, has_script = [], False
    words = filter(None, arguments)  # macOS has an empty word after -i
    for word in words:
        if re.fullmatch(_SCRIPT_OPTION, word):
            has_script = True
            next(words, "")
        elif word.startswith("-"):
            has_script = has_script or word.startswith("--expression=")
        else:
            files.append(word)
    return files if has_script else files[1:]


def _destinations(operands: list[str]) -> list[str]:
    """Returns where a move or a copy puts its sources, which may be into a folder."""
    if len(operands) < 2:
        return []
    *sources, target = operands
    is_folder = target.endswith(("/", ".")) or len(sources) > 1
    if is_folder or (is_file(sources[0]) and "." not in paths.name(target)):
        return [f"{target.rstrip('/')}/{paths.name(source)}" for source in sources]
    return [target]


def _written_by_python(script: str) -> Iterator[str]:
    """Yields each literal path, and each variable as the shell would write it."""
    for match in re.finditer(_PYTHON_WRITE, script):
        target = match[1] or match[2] or match[3]
        if target.isidentifier():
            assigned = re.findall(_ASSIGNMENT, script[: match.start()])
            yield dict(assigned).get(target, "")
        elif target[0] in "\"'":
            yield target.strip("\"'")


def _expanded(word: str, values: dict[str, list[str]]) -> list[str]:
    """Fills in the first variable, if the command itself has set it."""
    variable = re.search(_VARIABLE, word)
    if not variable:
        return [word]
    name = variable[1] or variable[2]
    return [word.replace(variable[0], value) for value in values.get(name, [variable[0]])]


def _is_path(word: str) -> bool:
    """Rules out devices, numbers, and whatever only the running shell could work out."""
    is_plain = re.fullmatch(r"[\w./\\:@~*?\[\]+ -]+", word) is not None
    return is_plain and bool(word.strip("./*0123456789")) and not word.startswith("/dev/")
