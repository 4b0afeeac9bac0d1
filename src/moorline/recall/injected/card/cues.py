"""This module tells by its wording what kind of thing a passage says.

The words are English. A passage in another language is weighed by its form and place alone.
"""

import re

_HANDLE = re.compile(
    r"(?:#|/pull/|\bPR )\d{2,6}\b|\b[A-Z]{2,8}-\d{2,6}\b"  # a pull request or a ticket
    r"|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,12}\b"  # a commit
    r"|\blocalhost:\d|\bport \d{4}|https?://|(?<![\w/])(?:~|/tmp)/\w"  # an address
)
_COMMAND = re.compile(
    r"(?:`|\$ |^```.*? )(?:[A-Z_]+=\S+ )*"
    r"(?:git|gh|go|cargo|make|mise|just|npm|npx|pnpm|yarn|bun|node|uv|pip|python3?|pytest|bundle"
    r"|docker|kubectl|terraform|curl|ssh|mvn|dotnet|\./[\w./-]+) [\w./-]"
)
_DEAD_END = re.compile(
    r"(?i)\b(?:(?:does|did|wo|would)(?:n['’]t| not) (?:work|help|support|have|exist)"
    r"|can(?:['’]t|not)|not (?:possible|supported|available|feasible|the (?:issue|cause|problem))"
    r"|no (?:way to|effect|built-in)|ruled? out|red herring|dead end|misdiagnos|was wrong"
    r"|revert(?:ed|ing)|roll(?:ed|ing) back|fall(?:ing)? back to|work ?around|blocked|lacks"
    r"|pre-?existing|flaky|turn(?:s|ed) out)"
)
_PUT_OFF = re.compile(
    r"(?i)\b(?:for now|later\b|follow-up|deferred|out of scope|not yet|untested|missing|no tests?"
    r"|still (?:needs?|open|to)|remaining|not (?:implemented|verified|tested|addressed))"
)


def names_a_handle(text: str) -> bool:
    """Tells whether it names something that can be gone back to: "#412" or "localhost:3000"."""
    return _HANDLE.search(text) is not None


def gives_a_command(text: str) -> bool:
    """Tells whether it quotes a command, as in "start it with `pnpm dev`"."""
    return _COMMAND.search(text) is not None


def tells_of_a_dead_end(text: str) -> bool:
    """Tells whether it says what is no use trying, as in "raising the timeout didn't help"."""
    return _DEAD_END.search(text) is not None


def puts_off(text: str) -> bool:
    """Tells whether it names work that is not done, as in "the error path is untested"."""
    return _PUT_OFF.search(text) is not None
