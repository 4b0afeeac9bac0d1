"""This module tells what a shell command is about, judged from its text alone."""

import re
from functools import lru_cache
from pathlib import Path

from moorline.text import paths
from moorline.text.names import is_file

_PRINTS = frozenset({"bat", "cat", "gc", "get-content", "head", "nl", "sed", "tail", "type"})
_LOOKS = _PRINTS | frozenset(
    """[ awk cmp cut diff echo fd file find get-childitem grep jq ls lsof pgrep printf ps pwd rg
    select-string sleep sort stat test tr tree true uniq wc which""".split()
)
_GIT_LOOKS = frozenset(
    "blame branch cat-file diff grep log ls-files ls-tree reflog rev-parse show status".split()
)
_REMOVES = frozenset({"del", "remove-item", "rm", "trash", "unlink"})
_MOVES = frozenset({"move-item", "mv"})
_MAY_REMOVE = r"(?i)\b(?:rm|mv|del|trash|unlink|restore|checkout|move-item|remove)\b"
_FILTERS = frozenset({"cat", "cut", "grep", "head", "jq", "less", "sort", "tail", "wc"})
_CHECKS = frozenset(
    """build check clippy e2e eslint jest lint make mvn mypy pytest rspec ruff test tsc typecheck
    unittest vet vitest""".split()
)
_NEVER_CHECKS = _LOOKS | _REMOVES | _MOVES | {"chmod", "cp", "curl", "gh", "git", "mkdir", "pkill"}
_SUITE_OPTION = r" --?(?:tags|features|project|config)[= ](\S+)"  # these choose other tests
_KEYWORDS = frozenset({"do", "else", "env", "sudo", "then", "time", "{"})

_READ_CHARS = 2_000
_CD_WORDS = r"(?:cd|Set-Location(?: -(?:Literal)?Path)?)"
_CD = rf"""\s*{_CD_WORDS}\s+("[^"\n]*"|'[^'\n]*'|[^\s;&]+)\s*(?:&&|;|\n)\s*"""
_TRIMMING = r"(?: {1,3}2>&1)?(?: {0,3}\| {0,3}(?:head|tail)(?: -n)? [-+]?\d+)?$"
_TRIMMING_CHARS = 40
_HERE_DOCUMENT = r"""(?s)(<<-? ?['"]?(\w+)['"]?[^\n]*)\n.*?(?:\n\s*\2\b|\Z)"""
# A redirection, a separator or a word. A backslash stays, as it does in a Windows path.
_TOKEN = (
    r"""(\d?[<>]+&?[ ]?(?:"[^"\n]*"|'[^'\n]*'|[^\s;&|()<>])*+)"""
    r"""|([;&|\n]+|(?<!\S)\(|\)(?![^\s;&|]))"""
    r"""|((?:"(?:[^"\\]|\\.)*+"|'[^']*+'|\)(?=[^\s;&|])|[^\s;&|<>)])++)"""
)


def steps(command: str) -> list[list[str]]:
    """Returns each simple command's words, without quotes, redirections or assignments."""
    return [list(words) for words in _steps(command[:_READ_CHARS])]


@lru_cache(maxsize=2_048)
def _steps(command: str) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(words) for words, _ in redirected_steps(command) if words)


def redirected_steps(command: str) -> list[tuple[list[str], list[str]]]:
    """Returns each simple command's words, and the files to which its output is redirected."""
    if "<<" in command:
        command = re.sub(_HERE_DOCUMENT, r"\1", command)
    found: list[tuple[list[str], list[str]]] = [([], [])]
    for redirection, separator, word in re.findall(_TOKEN, command.replace("\\\n", " "), re.DOTALL):
        words, targets = found[-1]
        if separator:
            found.append(([], []))
        elif ">" in redirection and "&" not in redirection:
            targets.append(redirection.rpartition(">")[2].strip(" \"'"))
        elif word and (words or not (word in _KEYWORDS or re.match(r"\w+=", word))):
            words.append(word.strip("\"'"))
    return [step for step in found if any(step) and not "".join(step[0][:1]).startswith("#")]


def git_steps(command: str) -> list[list[str]]:
    """Returns each git command in it, from the subcommand on."""
    found = []
    for words in steps(command):
        if _program(words) == "git" and (rest := _after_git_options(words)):
            found.append(rest)
    return found


def _after_git_options(words: list[str]) -> list[str]:
    rest = words[1:]
    while rest and rest[0].startswith("-"):
        takes_value = rest[0] in ("-C", "-c")
        rest = rest[2:] if takes_value else rest[1:]
    return rest


def _program(words: list[str]) -> str:
    return paths.name(words[0]).lower().removesuffix(".exe")


def _untrimmed(command: str) -> str:
    command = command.strip()
    start, end = command[:-_TRIMMING_CHARS], command[-_TRIMMING_CHARS:]
    return start + re.sub(_TRIMMING, "", end)


def core(command: str) -> str:
    """Returns the command without the `cd` before it and the output trimming after it."""
    if cd := re.match(_CD, command):
        command = command[cd.end() :]
    return _untrimmed(command)


def from_folder(command: str, folder: Path, *, trim: bool = True) -> str:
    """Returns the command as typed in `folder`: a `cd` to anywhere else is part of it."""
    cd = re.match(_CD, command)
    if cd and paths.shown(cd[1].strip("\"'"), folder) == ".":
        command = command[cd.end() :]
    elif cd:
        command = command.replace(f"{folder}/", "", 1)
    return _untrimmed(command) if trim else command.strip()


def directory(command: str) -> str:
    """Returns where its `cd` or `git -C` sends it, if anywhere."""
    place = ""
    for words in steps(command):
        if words[0] == "cd" and words[1:]:
            place = paths.joined(place, words[1])
        elif words[:2] == ["git", "-C"] and words[2:]:
            return paths.joined(place, words[2])
    return place


def program(command: str) -> str:
    return next((_program(words) for words in steps(command) if words[0] != "cd"), "")


def only_looks(command: str) -> bool:
    """Tells a search or a listing, whose non-zero exit just means "nothing found"."""
    for words in steps(command):
        if _program(words) == "git":
            if not _GIT_LOOKS.issuperset(_after_git_options(words)[:1]):
                return False
        elif _program(words) not in _LOOKS and words[0] not in ("cd", "done", "for", "xargs"):
            return False
    return True


def check_words(command: str) -> set[str]:
    """Returns the words, such as "test" and "lint", that say which checks it runs."""
    found = set()
    for words in steps(command):
        if _program(words) not in _NEVER_CHECKS and words[0] != "cd":
            named = [_program(words), *words[1:6]]
            found |= {word for word in named if word.partition(":")[0] in _CHECKS}
    return found


def check_of(command: str) -> tuple[str, ...]:
    """Returns which test, build or lint it is; or nothing if it is none, or does more."""
    doing = [words for words in steps(command) if _program(words) not in _FILTERS | {"cd", "echo"}]
    if not all(_program(words) not in _NEVER_CHECKS for words in doing):
        return ()
    if not (checks := check_words(command)):
        return ()
    return (program(command), *sorted(checks), *re.findall(_SUITE_OPTION, command))


def printed_files(command: str) -> tuple[str, ...]:
    """Returns the files that a `cat` or `sed -n` prints, which is how some hosts read a file."""
    if len(command) > _READ_CHARS or program(command) not in _PRINTS:
        return ()
    if re.search(r"<<|(?<!2)>| -i\b", command):
        return ()
    files = []
    for place, words in _placed(command):
        if _program(words) in _PRINTS:
            named = [word for word in words[1:] if is_file(word) and "*" not in word]
            files += [paths.joined(place, word.removeprefix("./")) for word in named]
    return tuple(dict.fromkeys(files))


def written_file(command: str) -> str:
    """Returns the file that a here-document creates."""
    first = core(command[:400]).partition("\n")[0]
    target = r"""\bcat (?:<<-? ?\S+ )?> ?(?:"([^"$]+)"|'([^']+)'|([^\s"'$<>;&|]+)(?![^\s<;&|]))"""
    if "<<" not in first or not (match := re.search(target, first)):
        return ""
    place = directory(command.partition("<<")[0])
    return paths.joined(place, match[1] or match[2] or match[3])


def removed_files(command: str) -> list[str]:
    """Returns the paths or patterns that it deletes, moves away, or has git restore."""
    if not re.search(_MAY_REMOVE, command):
        return []
    removed = []
    for place, words in _placed(command):
        if _program(words) == "git":
            words = _after_git_options(words) or words
        operands = [paths.joined(place, word) for word in words[1:] if not word.startswith("-")]
        restores = words[0] == "checkout" or (words[0] == "restore" and "--staged" not in words)
        if restores or (_program(words) in _REMOVES and "--cached" not in words):
            removed += [path for path in operands if words[0] != "checkout" or is_file(path)]
        elif _program(words) in _MOVES:
            removed += operands[:-1]
        elif words[:2] == ["worktree", "remove"]:
            removed += operands[1:]
    return removed


def _placed(command: str) -> list[tuple[str, list[str]]]:
    """Returns each step, with the folder that the `cd`s before it lead to."""
    place, placed = "", []
    for words in steps(command):
        if words[0] == "cd" and words[1:]:
            place = paths.joined(place, words[1])
        else:
            placed.append((place, words))
    return placed


def is_moorline(command: str) -> bool:
    """Tells whether all that it prints is moorline's own output, filtered or not."""
    if "moorline " not in command:
        return False
    own = r"(?:(?:uvx|uv run|python3? -m) )?(?:\S*/)?moorline [a-z-]"
    found = False
    for _, words in _placed(command):
        if re.match(own, " ".join(words)):
            found = True
        elif not found or _program(words) not in _FILTERS or any(map(is_file, words[1:])):
            return False
    return found
