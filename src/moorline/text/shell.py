"""What a shell command is about, judged from its text alone."""

import re

from moorline.text.names import is_file, mentions

_LOOKS = frozenset(
    "[ awk cat cmp diff echo fd file find grep head ls nl pgrep pwd rg sed sleep stat tail test tree wc which".split()
)
_PRINTS = frozenset({"bat", "cat", "head", "nl", "sed", "tail"})


def core(command: str) -> str:
    """The command without the `cd` before it and the output trimming after it."""
    command = re.sub(r"^\s*cd\s+\S+\s*(?:&&|;|\n)\s*", "", command)
    return re.sub(r"(?:\s{0,3}2>&1)?(?:\s{0,3}\|\s{0,3}(?:head|tail)(?: -n)? [-+]?\d+)?$", "", command.strip())


def program(command: str) -> str:
    words = [word for word in core(command[:400]).split() if not re.match(r"\w+=", word)]
    return words[0].rpartition("/")[2] if words else ""


def only_looks(command: str) -> bool:
    """True for a search or a listing, whose non-zero exit just means "nothing found"."""
    return program(command) in _LOOKS or bool(re.match(r"git (?:diff|grep|log|show|status)\b", core(command[:400])))


def printed_files(command: str) -> tuple[str, ...]:
    """The files that a `cat` or `sed -n` prints. Some hosts have no other way to read a file."""
    if len(command) > 2_000 or program(command) not in _PRINTS or re.search(r"<<|(?<!2)>| -i\b", command):
        return ()
    return tuple(name for name in mentions(command) if is_file(name))


def written_file(command: str) -> str:
    """The file that a here-document creates."""
    first = core(command[:400]).partition("\n")[0]
    match = re.search(r"\bcat (?:<<-? ?\S+ )?> ?[\"']?([\w./-]+)", first) if "<<" in first else None
    return match[1] if match else ""


def is_moorline(command: str) -> bool:
    return re.match(r"(?:(?:uvx|uv run|python3? -m) )?(?:\S*/)?moorline [a-z-]", core(command[:400])) is not None
