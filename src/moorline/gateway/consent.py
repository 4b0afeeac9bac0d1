"""This module enforces rule 2. Some things are the user's to do.

An agent is refused them. Anyone else confirms on a terminal, unless the policy allows scripts.
"""

import sys

from moorline import platforms
from moorline.errors import Refused
from moorline.gateway.policy import Policy

_STDIN, _STDERR = 0, 2
_WAYS_OUT = "Run it in a terminal; for scripts, set `allow_scripts = true` in the policy"


def _terminals() -> list[int]:
    """Standard error serves when standard input is a pipe, as it is for `forget literal`."""
    return list(filter(platforms.is_terminal, (_STDIN, _STDERR)))


def has_terminal() -> bool:
    return bool(_terminals())


def ask(question: str) -> bool | None:
    """Returns the user's answer, or None if there is no terminal to ask on."""
    if not (terminals := _terminals()):
        return None
    sys.stdout.flush()
    answer = platforms.ask_on_terminal(terminals[0], f"{question} [y/N] ")
    return answer.strip().lower() in ("y", "yes")


def confirm(policy: Policy, action: str, question: str, *, by_an_agent: bool) -> None:
    """`action` goes into the audit log, and so holds no stored text; `question` may."""
    if by_an_agent:
        raise Refused("user only", f"{action} is for the user to do", "Ask the user")
    if policy.allow_scripts:
        return
    if (answer := ask(question)) is None:
        raise Refused("user only", f"{action} needs the user's confirmation", _WAYS_OUT)
    if not answer:
        raise Refused("user only", f"{action} was not confirmed", "Nothing was changed")
