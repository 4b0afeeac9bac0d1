"""This module finds failures of commands that are about the place, and not about the code."""

import re
from itertools import takewhile
from typing import Literal, NamedTuple

from moorline.text import shell
from moorline.text.budget import one_line

# A program or module that is missing; a pattern that the shell would not take; no right to a file
# or a socket; no network; a hook that rejects a commit; a command that the host blocks; a tool that
# is set up or used in another way here.
Cause = Literal["missing", "shell", "denied", "network", "hook", "blocked", "setup", "other"]

_READ_CHARS = 3_000  # from each end of the output
_LINE_CHARS = 400
_LAST_LINES = 40  # where an error stands, if a pipe has hidden the status
_SIGNATURE_WORDS = 6
_SHELL = r"(?:\S*/)?(?:\(eval\)|zsh|bash|sh|dash|fish|env)(?::\s?(?:line )?\d+)?: "
_NOT_FOUND = re.compile(
    rf"{_SHELL}(?:command not found: (\S+)|['‘]?([^\s:'’]+)['’]?: (?:command )?not found)$"
    r"|(?:.* )?'([^']+)' is not recognized as|(\S+): command not found$"
)
_NO_MATCH = re.compile(rf"{_SHELL}no matches found: (\S+)")
_NO_MODULE = re.compile(
    r"(?:No module named|Cannot find (?:module|package)) ['\"]?([\w@][\w@/.-]*)"
)
_DENIED = re.compile(
    r"(?i)operation not permitted|permission denied|read-only file system|\bE(?:ACCES|PERM)\b"
    r"|externally-managed-environment|access is denied|cannot connect to the docker daemon"
)
_TOOL_DENIED = re.compile(r"(?i)access denied|unauthori[sz]ed|forbidden|not (?:allowed|accessible)")
_NO_NETWORK = re.compile(
    r"(?i)no such host|could not resolve host|error connecting to|network is unreachable"
    r"|\b(?:ENOTFOUND|EAI_AGAIN)\b|name or service not known|failure in name resolution"
)
_SETUP = re.compile(
    r"(?i)unrecognized (?:argument|option)"
    r"|(?:unknown|invalid|illegal|no such) (?:flag|option|command)"
    r"|missing script|no rule to make|command not found|invalid command code|is a directory"
    r"|could not find `|can't find a root|not a git repository|paths are ignored by"
    r"|protected branch|failed to sign|connection refused|ECONNREFUSED"
    r"|unsupported (?:engine|version)|requires (?:python|node|go) "
)
# A task runner that finds nothing to run may still exit with 0.
_RAN_NOTHING = re.compile(r"(?:None of the selected packages has|No projects matched).*")
_RUNS_THE_PROJECT = re.compile(r"(?:^|&& |; )(?:(?:go|cargo) run |\./(?!gradlew|mvnw)|/tmp/)")
# A diff, a quotation, a log's line, or a test's made-up address.
_NOT_AN_ERROR = re.compile(
    r"[-+>\"]|\d{4}[-/]\d\d|.*\.(?:example|invalid|test)\b|exec_command failed"
)
_BLOCKED = re.compile(
    r"Permission (?:to use \w+ with command|for this action was denied)|Blocked: "
)
_HOOK = re.compile(r"(?i)husky|pre-commit|pre-push|lint-staged|commitlint|lefthook|hook id:")
_ERROR = re.compile(
    r"(?:npm |ERR_\w+ )?(?i:error)(?:\[\w+\])?: \S|fatal: |(?:GraphQL|gh): "
    r"|[\w.]*(?:Error|Exception): |.*(?i:unknown (?:flag|option|command)|no such file or directory)"
)
_LINT_ERROR = re.compile(
    r"(?:\S+:\d+(?::\d+)?:? +)(?:error )?(\S.*)|(.*\.{5,}.*Failed)|[✖✗❌] +(.+)"
)
_SUBCOMMAND = re.compile(r"-?[a-z][a-z:-]*")
_IN_CODE = re.compile(r"\S+\.\w+[:(]\d+")
# These tell of the state of the code or of the work tree at one moment.
_OF_THE_MOMENT = re.compile(
    r"(?i)could not apply|conflict|pathspec|already (?:exists|in use)|nothing to|failed to push"
    r"|local changes|no upstream|index\.lock|could not compile|assertion|expect\(|locator|timeout"
    r"|timed out|(?:Syntax|Type|Key|Name|Value|Attribute|Index|Reference|JSONDecode)Error"
    r"|task failed|exit (?:code|status)|exited with|\*\*\* \[|tests? failed|TS\d{4}|error\[E\d"
)
# These print what somebody else wrote, which could pose as an error.
_VIEWERS = frozenset("awk bat cat curl jq less sed ssh wget".split())
_GIT_VIEWERS = frozenset("blame diff log show".split())
_UNSAFE = re.compile(
    r"(?i)--no-(?:verify|gpg-sign|config|check\S*|sandbox)|--force|(?<!\S)-[a-z]*f(?!\S)"
    r"|gpgsign=false"
    r"|\b(?:sudo|rm|kill|pkill|killall|chmod|chown|rmdir|truncate|drop)\b|--insecure"
    r"|(?<!\S)-k(?!\S)"
    r"|--hard|git clean|\b(?:HUSKY|SKIP\w*|\w*NO_VERIFY|\w*TLS_REJECT\w*)=|hooksPath"
    r"|sslVerify|\|\||--break-system|--legacy-peer|--ignore|--skip|--disable|--allow-"
    r"|--dangerous|\| *(?:ba|z)?sh\b"
)


class Failure(NamedTuple):
    cause: Cause
    signature: str  # the same for the same error of the same program, whatever its operands
    error: str


def of(command: str, output: str, status: int | None) -> Failure | None:
    """A pipe hides a command's status, so the plainest errors count whatever the status is."""
    if status and _BLOCKED.match(output):
        return _blocked(command, output)
    if status is not None and status < 0:
        return None
    may_be_the_shells = "found" in output or "recognized" in output
    if may_be_the_shells and (failure := _of_the_shell(command, _lines(output))):
        return failure
    if shell.only_looks(command) or _shows_others_text(command):
        return _of_a_viewer(command, _lines(output)[:1]) if status else None
    if not status and shell.program(command) == "gh":
        return None  # it printed an issue or a comment
    if nothing := _RAN_NOTHING.search(output[:_LINE_CHARS]):
        return Failure("setup", nothing[0], nothing[0])
    lines = _lines(output)
    failure = _of_the_place(command, lines if status else lines[-_LAST_LINES:])
    if (
        not failure
        and status
        and _HOOK.search(output)
        and job(command) in ("git commit", "git push")
    ):
        failure = _of_a_hook(command, lines)
    if not failure and (status or "|" in command) and "--help" not in command:
        failure = _other(command, lines if status else lines[-_LAST_LINES:])
    return failure if failure and not is_unsafe(failure.error) else None


def denial(output: str) -> str:
    """Returns the line in which a tool other than the shell says that it has no right, if any."""
    for line in _lines(output):
        if _DENIED.search(line) or _TOOL_DENIED.search(line):
            return line
    return ""


def _shows_others_text(command: str) -> bool:
    programs = {shell.program(words[0]) for words in shell.steps(command)}
    subcommands = {words[0] for words in shell.git_steps(command)}
    return bool(programs & _VIEWERS or subcommands & _GIT_VIEWERS)


def _lines(output: str) -> list[str]:
    if len(output) > 2 * _READ_CHARS and "\n" in output[:_READ_CHARS]:
        start = output[:_READ_CHARS].rpartition("\n")[0]
        output = start + "\n" + output[-_READ_CHARS:].partition("\n")[2]
    if output.startswith("exec_command failed"):  # Codex prints a denied command's output escaped
        output = re.sub(r'\\+[nt"]', "\n", output)
    return [one_line(line[:_LINE_CHARS]) for line in output.splitlines() if line.strip()]


def _blocked(command: str, output: str) -> Failure | None:
    """Of several steps, one that deletes is taken to be the one that the host objects to."""
    steps = [words for words in shell.steps(command) if words[0] != "cd"]
    blamed = [words for words in steps if words[0] == "rm"] or steps[:1]
    if not blamed or (len(steps) > 1 and blamed[0][0] not in ("rm", "sleep")):
        return None
    error = "has been denied" if "has been denied" in output else output.partition(". ")[0]
    return Failure("blocked", job(" ".join(blamed[0])), one_line(error[:_LINE_CHARS]))


def _of_the_shell(command: str, lines: list[str]) -> Failure | None:
    """What the shell complains of must be in the command, or the line is some file's text."""
    for line in lines:
        if "found" not in line and "recognized" not in line:
            continue
        if missing := _NOT_FOUND.match(line):
            program = next(filter(None, missing.groups()))
            if any(program == words[0] for words in shell.steps(command)) and "`" not in command:
                return Failure("missing", program, missing[0])
        pattern = _NO_MATCH.match(line)
        if pattern and pattern[1].rpartition("/")[2] in command:
            return Failure("shell", "no matches found", pattern[0])
    return None


def _of_the_place(command: str, lines: list[str]) -> Failure | None:
    for line in lines:
        if _NOT_AN_ERROR.match(line):
            continue
        if module := _NO_MODULE.search(line):
            return Failure("missing", f"module {module[1].partition('.')[0]}", line)
        if _NO_NETWORK.search(line):
            return Failure("network", "", line)
        if _DENIED.search(line):
            return Failure("denied", _denied_to(command, line), line)
    return None


def _denied_to(command: str, error: str) -> str:
    """Each of git's commands needs other rights; another program's all need the same."""
    if re.search(r"\b(?:bind|listen)\b", error):
        return "socket"
    program, _, subcommand = job(command).partition(" ")
    return f"git {subcommand}" if program == "git" else program


def _of_a_hook(command: str, lines: list[str]) -> Failure | None:
    for pattern in (r"\S+:\d+(?::\d+)?:? ", r".*Failed$", r"(?i).*\berror\b", r"[✖✗❌] "):
        for line in lines:
            if re.match(pattern, line) and (
                found := _LINT_ERROR.match(line) or re.match("(.*)", line)
            ):
                error = next(filter(None, found.groups()))
                checker = re.sub(r"\d+", "", re.split(r"[\s/.]", error)[0])
                return Failure("hook", f"{job(command)} {checker}", error.partition(" [Context")[0])
    return None


def _of_a_viewer(command: str, lines: list[str]) -> Failure | None:
    """A program that prints files is believed only about its own options, in its first line."""
    program = shell.program(command)
    if lines and lines[0].startswith(f"{program}: ") and _SETUP.search(lines[0]):
        return Failure("setup", _signature(command, lines[0]), lines[0])
    return None


def _other(command: str, lines: list[str]) -> Failure | None:
    if _RUNS_THE_PROJECT.search(command):
        return None  # its errors are those of the code being written
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if _SETUP.search(line) and not _NOT_AN_ERROR.match(line) and not _IN_CODE.search(line):
            error = f"{line} {following}" if line.endswith(":") else line
            return Failure("setup", _signature(command, line), error)
    line = next(filter(_ERROR.match, lines), "")
    if not line or _IN_CODE.search(line) or _OF_THE_MOMENT.search(line):
        return None
    return Failure("other", _signature(command, line), line)


def _signature(command: str, error: str) -> str:
    without_operands = re.sub(r"""'[^']*'|"[^"]*"|`[^`]*`|\S*[/\d]\S*|^\w+: """, " ", error)
    words = re.findall(r"[\w-]+", without_operands.lower())[:_SIGNATURE_WORDS]
    if re.search("(?i)no such file|is a directory|missing script|no rule", error):
        words = error.split()  # it is the same failure only for the same file or task
    return " ".join([shell.program(command), *words])


def job(command: str) -> str:
    """Returns a command's program, with its subcommand if it has one: "git push", "go test"."""
    doing = [words for words in shell.steps(command) if not shell.only_looks(" ".join(words))]
    if not doing:
        return shell.program(command)
    subcommands = [words[0] for words in shell.git_steps(command)]
    for main in ("push", "commit"):
        if main in subcommands:
            return f"git {main}"
    program = shell.program(" ".join(doing[0]))
    rest = subcommands if program == "git" else doing[0][1:]
    named = rest[:2] if rest[:1] == ["run"] else rest[:1]  # as in "npm run lint"
    return " ".join([program, *takewhile(_SUBCOMMAND.fullmatch, named)])


def is_unsafe(command: str) -> bool:
    """Tells whether it skips a safeguard or destroys something, and so is never recommended."""
    return bool(_UNSAFE.search(command))


def retries(failed: str, later: str) -> bool:
    """Tells whether `later` is the same command, but for a word or two."""
    before, after = set(failed.split()), set(later.split())
    kept = before & after
    if shell.program(failed) == shell.program(later) == "git" and job(failed) != job(later):
        return False
    if before == after or len(before - after) > 1 or len(after - before) > 3:
        return False
    is_respelled = any(new.startswith(old) for old in before - after for new in after - before)
    return (bool(kept) and len(kept) >= len(before - after)) or is_respelled
