"""This module decides who really wrote a record that Claude Code files under `user`."""

import re
from collections.abc import Iterator

from moorline.hosts.events import Place, within, without
from moorline.hosts.jsonl import Record
from moorline.records import RawEvent

_ADDED_BY_HOST = (
    "system-reminder",
    "ide_opened_file",
    "ide_selection",
    "ide_diagnostics",
    "user-prompt-submit-hook",
)
_BOILERPLATE = (
    "<local-command-",
    "[Request interrupted",
    "Caveat: The messages below",
    "Base directory for this skill",
)
_NOTICE = re.compile(
    r'<(?:task|agent|bash)-notification|<teammate-message|\{"task_id":|Stop hook feedback'
    r"|[A-Z][\w:]+ hook (?:feedback|blocking error|stopped continuation):"
    r"|\w+ operation (?:blocked|stopped) by hook|Operation stopped by hook"
)
_SETTINGS = frozenset(
    "/add-dir /color /config /effort /model /plugin /rename /resume /theme".split()
)
# Their arguments are for the host, and ask nothing of the agent.
_HOUSEKEEPING = frozenset(
    """/advisor /agents /autocompact /branch /bug /cd /clear /context /copy /cost /doctor /export
    /fast /feedback /help /hooks /ide /login /mcp /memory /output-style /permissions /plugins
    /remote-control /rewind /sandbox /stats /status /statusline /tag /tasks /tui /usage /vim
    /voice""".split()
)
_SUMMARY = "This session is being continued from a previous conversation"
_BEFORE_PLAN = "Implement the following plan:"
_AFTER_PLAN = "\n\nIf you need specific details from before exiting plan mode"
_PLAN_FEEDBACK = "\n\nUser feedback on this plan: "
_EARLIER_SESSION = re.compile(r"read the full transcript at: [^\n]*[/\\]([\w-]+)\.jsonl")
_TEAMMATE = re.compile(r'<teammate-message teammate_id="([^"]*)"[^>]*>')
_PASTE_OPENS = re.compile(r"<pasted_content( [^<>\n]*)?>")


def events(
    flags: Record, text: str, place: Place, *, subagent: bool, first: bool
) -> Iterator[RawEvent]:
    """`flags` is the record or attachment that holds `text`; `first` if it opens the session."""
    text = without(text, *_ADDED_BY_HOST).strip()
    if not text or text.startswith(_BOILERPLATE):
        return
    if flags.get("isCompactSummary") or text.startswith(_SUMMARY):
        yield place.event("text", "host", "summary", text)
    elif _is_approved_plan(flags, text):
        yield from _approved_plan(flags, text, place)
    elif assignment := _assignment(text, first):
        yield place.event("text", "agent", "message", assignment, action="task")
    elif _is_from_host(flags) or _NOTICE.match(text):
        yield place.event("text", "host", "message", text)
    elif subagent or place.of_subagent:
        yield place.event("text", "agent", "message", text, action="task")
    else:
        yield from _typed(text, place)


def is_for_the_agent(text: str) -> bool:
    """Says whether queued text is a prompt, and not a notice or a command for the host."""
    return not _NOTICE.match(text) and not re.match(r"/[\w:-]+(?:\s|$)", text)


def continued_session(flags: Record, text: str) -> str:
    """Returns the id of the session that made the plan, after "Yes, clear context"."""
    named = _EARLIER_SESSION.search(text) if _is_approved_plan(flags, text) else None
    return named[1] if named else ""


def _origin(flags: Record) -> object:
    origin = flags.get("origin")
    return origin.get("kind", "human") if isinstance(origin, dict) else "human"


def _is_from_host(flags: Record) -> bool:
    return (
        flags.get("promptSource") == "system"
        or flags.get("commandMode", "prompt") != "prompt"
        or _origin(flags) != "human"
    )


def _is_approved_plan(flags: Record, text: str) -> bool:
    return text.startswith(_BEFORE_PLAN) and (
        _AFTER_PLAN in text or "planContent" in flags or _origin(flags) == "auto-continuation"
    )


def _approved_plan(flags: Record, text: str, place: Place) -> Iterator[RawEvent]:
    text, _, feedback = text.partition(_PLAN_FEEDBACK)
    plan = text.removeprefix(_BEFORE_PLAN).partition(_AFTER_PLAN)[0].strip()
    yield place.event("text", "agent", "plan", plan, action="approve")
    if feedback := str(flags.get("planFeedback") or feedback):
        yield place.event("feedback", "user", "message", feedback)


def _assignment(text: str, first: bool) -> str:
    """Returns what a team's lead asks of this teammate. Reports and signals have the same tag."""
    opening = _TEAMMATE.match(text)
    if not opening or not (first or opening[1] == "team-lead"):
        return ""
    body = text[opening.end() :].partition("</teammate-message>")[0].strip()
    if body.startswith("{") and '"task_assignment"' not in body:
        return ""
    return _TEAMMATE.sub("", text).replace("</teammate-message>", "").strip()


def _typed(text: str, place: Place) -> Iterator[RawEvent]:
    if text.startswith(("<command-name>", "<command-message>")):
        command, arguments = within(text, "command-name"), within(text, "command-args")
        if arguments and command in _HOUSEKEEPING:
            yield place.event("text", "host", "message", f"{command} {arguments}")
        elif arguments and command not in _SETTINGS:
            yield place.event("text", "user", "message", f"{command} {_fence_pastes(arguments)}")
    elif text.startswith("<bash-input>"):
        yield place.call("text", "!", "Bash", within(text, "bash-input"))
    elif text.startswith(("<bash-stdout>", "<bash-stderr>")):
        output = f"{within(text, 'bash-stdout')}\n{within(text, 'bash-stderr')}"
        unescaped = output.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
        yield place.result("text", "!", unescaped, None)
    else:
        yield place.event("text", "user", "message", _fence_pastes(text))


def _fence_pastes(text: str) -> str:
    """Sets each paste apart, so that it is not taken for what the user typed."""
    paragraphs = []
    while opening := _PASTE_OPENS.search(text):
        closing = f"</pasted_content{opening[1] or ''}>"
        if closing not in text:
            closing = "</pasted_content>"
        paste, closed, rest = text[opening.end() :].partition(closing)
        if not closed:
            break
        fence = max(["``", *re.findall("`+", paste)], key=len) + "`"
        paste = paste.strip("\n")
        paragraphs += [text[: opening.start()].strip(), f"{fence}\n{paste}\n{fence}"]
        text = rest
    return "\n\n".join(filter(None, [*paragraphs, text.strip()]))
