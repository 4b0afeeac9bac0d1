"""This module reads what a command's output literally says: its error, or how it ends."""

import re

from moorline.records import Event
from moorline.text.budget import one_line

_READ_CHARS = 3_000  # from each end of the output
_LINE_CHARS = 300
_ERROR = (
    r"\s*(?:E {3}|(?:npm |ERR_\w+ )?(?i:error)(?:\[\w+\])?[: ] ?\S|fatal:|panic:"
    r"|[\w.]*(?:Error|Exception): |[\w./-]+\.\w+(?::\d+:\d+|\(\d+,\d+\)): (?!warning|note))"
    r"|(?![-+>]|.*\b(?:INFO|DEBUG|WARN)).*(?:(?i:command not found|no such file or directory"
    r"|permission denied|operation not permitted|no module named|unknown (?:flag|option|command))"
    r"|: not found$)"
)
_TESTS_FAILED = r"(?m)^FAIL(?:ED)?\b|\b[1-9]\d* (?:failed|failing)\b|\] ERROR\b"
_FAILED_TEST = r"(?m)^ *(?:--- FAIL|FAIL(?:ED)?[ \t]+\S).*"
# What a host adds to the output.
_HOST_LINE = r"Exit code \d+$|Shell cwd was reset|\(Bash completed with no|</?[\w-]+>$"


def _ends(result: Event) -> str:
    text = result.text
    if len(text) <= 2 * _READ_CHARS:
        return text
    start = text[:_READ_CHARS].rpartition("\n")[0]
    end = text[-_READ_CHARS:].partition("\n")[2]
    return f"{start}\n{end}"


def error(result: Event) -> str:
    """Returns the first line that is plainly an error, if there is one."""
    for line in _ends(result).splitlines():
        if re.match(_ERROR, line[:_LINE_CHARS]):
            return one_line(line[:_LINE_CHARS])
    return ""


def failed_test(result: Event) -> str:
    """Returns the first line that reports a failed test, even if passes follow it."""
    if "FAIL" in result.text and (line := re.search(_FAILED_TEST, result.text)):
        return line[0]
    return ""


def tests_failed(result: Event) -> bool:
    return bool(failed_test(result) or re.search(_TESTS_FAILED, _ends(result)))


def is_clean(result: Event) -> bool:
    """It exited with 0 and printed no error. The status alone will not do: a pipe hides it."""
    return result.status == 0 and not tests_failed(result) and not error(result)


def printed(result: Event) -> list[str]:
    """Returns the last lines that the command itself printed, without blank ones."""
    lines = (line.strip() for line in result.text[-_READ_CHARS:].splitlines())
    return [line for line in lines if line and not re.match(_HOST_LINE, line)]
