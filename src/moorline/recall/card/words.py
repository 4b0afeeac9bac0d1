"""The user's own words. Hosts' summaries keep about one in a hundred of the older messages."""

from moorline.records import Event
from moorline.text import sentences
from moorline.text.budget import fingerprint, quoted, size, when

_COMFORTABLE_BYTES = 2_400  # past this, messages are given only their start and their firmest restriction
_MESSAGE_BYTES, _LATEST_BYTES, _MOST_BYTES = 420, 900, 1_200
_SLIGHT_CHARS = 12  # "yes" and "continue" say nothing once their question is gone
_QUESTION_BYTES = 70
_NEWEST = 3


def lines(
    said: list[Event], questions: dict[int, str], kept: list[str], budget: int, *, complete: bool
) -> tuple[list[str], int]:
    """The section, and how many messages it left out. `kept` fingerprints those that the host still shows."""
    if not said:
        return [], 0
    latest = said[-1]
    distinct = {fingerprint(event.text): event for event in said}  # a repeat is quoted at its last place
    shown = {event.id for mark, event in distinct.items() if mark not in kept}
    shown |= {event.id for event in said if event.action == "ask"}  # one "Yes" is not another
    events = [event for event in said if event.id in shown and (event is latest or not _is_slight(event))]
    if not events:
        return [], 0
    heading = "The user said, oldest first; earlier requests may be done already"
    if latest.action == "task":
        heading = "The task given to this subagent by its parent agent"

    def line(event: Event, limit: int) -> str:
        label = when(event is latest and complete, "latest")
        if event.action == "ask" and (question := questions.get(event.id - 1)):  # "Postgres" says little alone
            label.append(f"asked {quoted(question, _QUESTION_BYTES)}")
        words = quoted(sentences.gist(event.text, limit), _MOST_BYTES)
        return f"  {event.pointer} {', '.join(label)}: {words}" if label else f"  {event.pointer} {words}"

    chosen: dict[int, str] = {}
    used = size(heading) + 1
    ranked = _by_need(events)
    for event in ranked:
        if budget - used > 30 and used + size(text := line(event, 0)) < budget:
            chosen[event.id] = text
            used += size(text) + 1
    for event in (event for event in ranked if event.id in chosen):
        text = line(event, _LATEST_BYTES if event is latest else _MESSAGE_BYTES)
        extra = size(text) - size(chosen[event.id])
        if used + extra <= (budget if event is latest else min(budget, _COMFORTABLE_BYTES)):
            chosen[event.id] = text
            used += extra
    return [heading, *(chosen[event.id] for event in events if event.id in chosen)], len(events) - len(chosen)


def _is_slight(event: Event) -> bool:
    return size(event.text) < _SLIGHT_CHARS and event.action != "ask" and not sentences.firmness(event.text)


def _by_need(events: list[Event]) -> list[Event]:
    """The latest, the first and the newest few; then what forbids or requires, from both ends in; then the rest."""
    count = len(events)

    def need(position: int) -> tuple[int, int]:
        age = count - 1 - position
        if position == 0 or age < _NEWEST:
            return (0, min(age, 1) if position == 0 else age * 2)
        text = events[position].text
        firmness = sentences.firmness(text if len(text) < 4_000 else text[:2_000] + text[-2_000:])
        return (3 - firmness, min(age, position) if firmness else age)

    return [events[position] for position in sorted(range(count), key=need)]
