"""This module says what a segment is worth per byte, before the summary is considered."""

from moorline.recall.injected.card import cues
from moorline.recall.injected.card.conversation import Message, Role, Segment
from moorline.text.sentences import is_firm

BY_ROLE = {
    Role.REQUEST: 1.0,
    Role.REPORT: 1.0,
    Role.PLAN: 1.0,
    Role.PROGRESS: 1.0,
    Role.REMARK: 0.7,
    Role.NOTICE: 0.45,
    Role.DRAFT: 0.3,
}
TYPED = 3.0  # a short message of the user's, or either end of a long one
RULE = 2.0  # the user forbids or requires something
HANDLE = 1.5  # it names a PR, ticket, commit or address
DEAD_END = 1.5  # it says what cannot work, or was ruled out
PUT_OFF = 1.3  # it names work that is not done
COMMAND = 1.3  # it quotes a command
COMMANDS_IN_CODE = 3.0  # a block of commands is a recipe, and other code can be read in its file
WRITTEN_DOWN = 0.5  # the agent can read it again in a document or a commit message
EDGE = 1.2  # a report opens with its result, and ends with what is still open
NARRATION = 0.1
LONG_CODE = 0.15
SHORT_CODE = 0.8
TABLE_ROW = 0.6
# A message is worth half once this much conversation has followed it. A summary dwells on the
# newest work, so beside one age counts for less.
HALF_WORTH_BYTES = 15_000
HALF_WORTH_BYTES_BESIDE_SUMMARY = 30_000
FULL_THOUGHT_BYTES = 150

TYPED_BYTES = 700
_SHORT_CODE_BYTES = 200


def of(segment: Segment) -> float:
    shape = _by_form(segment) * _by_place(segment) * _by_length(segment)
    return BY_ROLE[segment.message.role] * shape * _by_wording(segment) * _by_fate(segment)


def _by_wording(segment: Segment) -> float:
    """Summaries tell what was done. They drop how to run it, what failed and what was put off."""
    text = segment.thought.text
    if segment.thought.form == "code":
        return COMMANDS_IN_CODE if cues.gives_a_command(text) else 1.0
    if cues.tells_of_a_dead_end(text):
        return DEAD_END
    if cues.puts_off(text):
        return PUT_OFF
    return COMMAND if cues.gives_a_command(text) else 1.0


def _by_fate(segment: Segment) -> float:
    """The user's words keep their worth, since a document does not say who asked for them."""
    if segment.is_written_down and segment.message.role is not Role.REQUEST:
        return WRITTEN_DOWN
    return 1.0


def recency(messages: list[Message], *, beside_summary: bool) -> dict[Message, float]:
    """Returns 1 for the newest message, and less for each by how much has been said since."""
    half = HALF_WORTH_BYTES_BESIDE_SUMMARY if beside_summary else HALF_WORTH_BYTES
    found = {}
    later_bytes = 0
    for message in reversed(messages):
        found[message] = 1 / (1 + later_bytes / half)
        later_bytes += sum(
            segment.size for segment in message.segments if segment.thought.form != "code"
        )
    return found


def _by_length(segment: Segment) -> float:
    """A few words of the agent's say little out of their place."""
    if is_typed(segment):
        return 1.0
    return float(min(segment.size / FULL_THOUGHT_BYTES, 1) ** 0.5)


def is_pasted(segment: Segment) -> bool:
    return segment.thought.pasted or segment.thought.form == "code"


def is_typed(segment: Segment) -> bool:
    """Tells whether the user most likely wrote this, rather than pasted it."""
    message = segment.message
    if message.role is not Role.REQUEST or is_pasted(segment):
        return False
    at_an_end = segment.index in (0, len(message.segments) - 1)
    return at_an_end or len(message.event.text) <= TYPED_BYTES


def _by_form(segment: Segment) -> float:
    form = segment.thought.form
    if segment.narration:
        return NARRATION
    if form == "heading" or (form == "lead-in" and not is_typed(segment)):
        return 0.0  # it comes with what it introduces
    if segment.message.holds_a_log and not is_typed(segment) and not is_firm(segment.thought.text):
        return LONG_CODE
    if form == "code":
        return SHORT_CODE if segment.size <= _SHORT_CODE_BYTES else LONG_CODE
    if form == "row":
        return TABLE_ROW
    return HANDLE if cues.names_a_handle(segment.thought.text) else 1.0


def _by_place(segment: Segment) -> float:
    message = segment.message
    if message.role is Role.REQUEST:
        weight = TYPED if is_typed(segment) else 1.0
        if not is_pasted(segment) and is_firm(segment.thought.text):
            weight *= RULE
        return weight
    if message.role is Role.REPORT and segment.index in (0, len(message.segments) - 1):
        return EDGE
    return 1.0
