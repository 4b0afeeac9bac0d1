"""This module reads a session without its tool traffic, as messages and their segments."""

import re
from collections.abc import Collection, Iterator
from enum import Enum
from functools import lru_cache

from moorline.records import Event
from moorline.text import pastes, thoughts
from moorline.text.budget import fingerprint, size
from moorline.text.overlap import Terms
from moorline.text.sentences import is_retort, sentences
from moorline.text.thoughts import Thought

_MESSAGE_CHARS = 24_000  # of a longer message, the start and the end are read
_NARRATION_BYTES = 60
_LOG_PIECES = 3  # a log has lines that pass for prose, and so falls into many pieces
# Position finds most narration. This finds the English kind that stands after a finding.
_ANNOUNCEMENT = re.compile(r"(?i)(?:(?:now|next|first|so),? )?let(?: me|['’]s) ")


class Role(Enum):
    REQUEST = "request"  # the user's words, or a subagent's assignment
    REPORT = "report"  # what the agent said last before the user spoke
    REMARK = "remark"  # what the agent said between tool calls
    PROGRESS = "progress"  # a remark in a turn that no report has summed up yet
    PLAN = "plan"  # the plan that the user approved last
    DRAFT = "draft"  # any other plan
    NOTICE = "notice"  # what a subagent, teammate or background job reported


# These two are plain classes because importing `dataclasses` would cost a hook 12 ms.
class Message:
    def __init__(self, event: Event, role: Role, position: int) -> None:
        self.event = event
        self.role = role
        self.position = position  # among the messages
        self.segments: list[Segment] = []
        self.kept_by_host = False
        self.holds_a_log = False
        self.answers: Message | None = None  # on a request: the report or question just before it
        self.outcome: Message | None = None  # on a request: the report that closed its turn
        self.reply: Message | None = None  # on any other: what the user said next


class Segment:
    """A segment is one thought at its place in a message."""

    def __init__(self, message: Message, index: int, thought: Thought, *, narration: bool) -> None:
        self.message = message
        self.index = index
        self.thought = thought
        self.narration = narration
        self.is_written_down = False  # a later document or commit message says the same
        self.terms = Terms(thought.text)
        self.size = size(thought.text)

    @property
    def place(self) -> tuple[int, int]:
        """Identifies the segment across readings of one session."""
        return self.message.event.id, self.index

    def governors(self) -> Iterator["Segment"]:
        """Yields its lead-in and headings, from the nearest outwards."""
        under = self.thought.under
        while under is not None:
            governor = self.message.segments[under]
            yield governor
            under = governor.thought.under

    def retort(self) -> list["Segment"]:
        """Returns the user's next words in the same message, if they may take this back."""
        if self.message.role is not Role.REQUEST:
            return []
        for later in self.message.segments[self.index + 1 :]:
            thought = later.thought
            is_same_list = thought.under is not None and thought.under == self.thought.under
            if thought.pasted or thought.form == "code":
                continue
            if is_retort(thought.text):
                return [later]
            if not is_same_list:
                break
        return []


def messages_in(events: list[Event], kept: Collection[str] = ()) -> list[Message]:
    """`kept` are the fingerprints of the user's messages that the host still shows."""
    messages: list[Message] = []
    for index, event in enumerate(events):
        if role := _role(events, index):
            message = Message(event, role, len(messages))
            message.kept_by_host = (
                bool(kept) and event.speaker == "user" and fingerprint(event.text) in kept
            )
            _add_segments(message)
            if messages and _is_sent_again(messages[-1], message):
                message.position = messages.pop().position
            if message.segments:
                messages.append(message)
    _demote_replaced_plans(messages)
    _promote_unreported_remarks(messages)
    _link_turns(messages)
    return messages


def is_request(event: Event) -> bool:
    return event.kind == "message" and (event.speaker == "user" or event.action == "task")


def _is_sent_again(earlier: Message, later: Message) -> bool:
    """The user interrupted the agent, and sent the same words with more."""
    if earlier.role is not Role.REQUEST or later.role is not Role.REQUEST or earlier.event.action:
        return False
    return set(earlier.event.text.split()) <= set(later.event.text.split())


def _role(events: list[Event], index: int) -> Role | None:
    event = events[index]
    if is_request(event):
        return Role.REQUEST
    if event.kind == "plan" and event.action in ("approve", "propose"):
        return Role.PLAN if event.action == "approve" else Role.DRAFT
    if event.kind != "message" or event.action == "recap":
        return None
    if event.speaker == "host":
        return Role.NOTICE
    return Role.REPORT if _closes_turn(events, index) else Role.REMARK


def _closes_turn(events: list[Event], index: int) -> bool:
    if events[index].action == "ask":
        return True
    for position in range(index + 1, len(events)):
        following = events[position]
        if following.kind not in ("compaction", "summary"):
            return is_request(following) or following.speaker == "host" or following.action == "ask"
    return True


def _add_segments(message: Message) -> None:
    text = message.event.text
    if len(text) > _MESSAGE_CHARS:
        text = _start_and_end(text)
    if message.role is Role.NOTICE:
        text = _reported(text)
    found = list(_split(text, by_user=message.event.speaker == "user"))
    narration: list[Thought] = []
    if message.role is Role.REMARK and found:
        found, narration = _without_announcement(found)
    for index, thought in enumerate(found + narration):
        if message.role is not Role.REQUEST:
            thought = thought._replace(text=_unemphasised(thought))
        message.segments.append(Segment(message, index, thought, narration=index >= len(found)))
    pasted = sum(thought.form == "code" for thought in found)
    message.holds_a_log = message.role is Role.REQUEST and pasted >= max(
        _LOG_PIECES, len(found) / 3
    )


@lru_cache(maxsize=256)
def _split(text: str, *, by_user: bool) -> tuple[Thought, ...]:
    """The user's messages are read twice: for the standing words, and with the rest."""
    return tuple(thoughts.split(text, by_user=by_user))


def _start_and_end(text: str) -> str:
    half = _MESSAGE_CHARS // 2
    start_end, end_start = half, len(text) - half
    start, end = text[:start_end], text[end_start:]
    # A cut inside a fence would turn the rest of the message inside out.
    for part in pastes.fences(text):
        if part.form == "fenced":
            opening = text[part.start : part.end]
            fence = opening[: len(opening) - len(opening.lstrip(opening[0]))]
            if part.start < start_end < part.end:
                start = (
                    f"{text[: part.start]}\n{_fenced(text[part.start + len(fence) : start_end])}"
                )
            if part.start < end_start < part.end:
                code = text[end_start : part.end].removesuffix(fence)
                end = f"{_fenced(code)}\n{text[part.end :]}"
    return f"{start}\n\n…\n\n{end}"


def _fenced(code: str) -> str:
    fence = thoughts.fence_for(code)
    return f"{fence}\n{code}\n{fence}"


def _reported(notice: str) -> str:
    """Returns what a notice reports, without the ids and paths that the host wraps it in."""
    parts = re.findall(r"(?s)<(summary|result)>(.*?)</\1>", notice)
    return "\n\n".join(text for _, text in parts) or re.sub(r"</?[\w-]+(?: [^<>]*)?>", "\n", notice)


def _unemphasised(thought: Thought) -> str:
    if thought.form == "code":
        return thought.text
    text = re.sub(r"(?<![\w/*])\*\*(?=[\w`\"'])(.+?)\*\*", r"\1", thought.text)
    text = re.sub(r"\[([^\[\]]+)\]\(/[^()]*\)", r"\1", text)  # a link that repeats a path in full
    if thought.form == "heading":
        return text.lstrip("# ").rstrip(":") + ":"
    return text


def _without_announcement(found: list[Thought]) -> tuple[list[Thought], list[Thought]]:
    """Splits a remark into its substance and an end that only announces the next tool call."""
    last = found[-1]
    if last.form not in ("prose", "lead-in"):
        return found, []
    if len(found) == 1 and size(last.text) < _NARRATION_BYTES:
        return [], found
    *earlier, closing = sentences(last.text, sure=True) or [""]
    if last.form != "lead-in" and not _ANNOUNCEMENT.match(closing):
        return found, []
    substance = found[:-1]
    if earlier:
        substance.append(last._replace(text=" ".join(earlier), form="prose"))
    return substance, [last._replace(text=closing, form="prose")]


def _demote_replaced_plans(messages: list[Message]) -> None:
    approved = [message for message in messages if message.role is Role.PLAN]
    for message in approved[:-1]:
        message.role = Role.DRAFT


def _promote_unreported_remarks(messages: list[Message]) -> None:
    for message in reversed(messages):
        if message.role is Role.REPORT and message is not messages[-1]:
            return
        if message.role is Role.REMARK:
            message.role = Role.PROGRESS


def _link_turns(messages: list[Message]) -> None:
    request: Message | None = None
    unanswered: list[Message] = []
    for message in messages:
        if message.role is Role.REQUEST:
            if unanswered and unanswered[-1].role in (Role.REPORT, Role.DRAFT):
                message.answers = unanswered[-1]
            for earlier in unanswered:
                earlier.reply = message
            request, unanswered = message, []
        else:
            unanswered.append(message)
            if request and message.role is Role.REPORT and message.event.action != "ask":
                request.outcome = message
