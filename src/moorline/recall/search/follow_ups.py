"""This module finds what became of a hit: how an error ended, or what was said against it.

Each follow-up is quoted with a plain label and its date, and the reader judges.
"""

import heapq
import re

from moorline.pointer import event_ids
from moorline.recall import code_changes
from moorline.recall.search import corrections, excerpts, later_words
from moorline.recall.search.later_words import Names
from moorline.recall.search.postings import Postings
from moorline.recall.sources import Sources, event_hit
from moorline.records import Event, Filters, Hit
from moorline.store.views import ArchiveView
from moorline.text import changes, narration, outputs, passages, terms
from moorline.text.budget import one_line
from moorline.text.passages import PASSAGE_BITS
from moorline.text.sentences import gist, sentences

ENDED, LATER, REPLY = "how it ended", "later", "reply"
_LEADING_HITS = 3
_ASKS_FOR_A_FIX = re.compile(r"(?i)\b(?:fix|solve|resolve|workaround|get a?round)")
_NOT_YET = re.compile(
    r"(?i)\b(?:still|again|same (?:error|problem)|(?:did|does)n.?t (?:work|help))"
)
_TURNS_FOLLOWED = 5
_MOSTLY_NARRATION = 0.6
_REPORT_CHARS = 100  # a shorter one says that it works, and not why
# As a verb that opens a clause, so that "the revert button" is none.
_TAKES_BACK = re.compile(
    r"(?i)(?:^|[.,;:!—-] |\b(?:let['’]?s|please|just|actually|now|we|i|so|and|ve|should|to) )"
    r"(?:revert|undo|undid|scrap|abandon|ditch|drop|roll(?:ed)? back|back(?:ed)? out|go back"
    r"|went back|switch|stop using|forget|don.?t use)|changed my mind|after all|取消|撤回|改用|やめ"
)
_PREFERS = re.compile(r"(?i)\binstead\b|\bno longer\b")  # an agent says these all day
_REPLY_WITHIN = 40  # events; a reply to a longer turn is about how that turn ended
_SAID_BETWEEN = 1  # the agent's closing message may stand between its work and a reply to that work
_ENDING_CHARS = 20
_OBJECT_CHARS = 30  # what is taken back is named right after the verb
_SYMBOLS_FOLLOWED = 2
_MOST_ROWS, _READ = 300, 40  # of each sort of likely passage, those looked up and those read
_TURNS_NEAR = 3
# Shares of the query's terms, by rarity: for a hit to be about it, and for a follow-up to be.
_ON_SUBJECT, _SAME_SUBJECT = 0.5, 0.8
_OPENING_CHARS = 240


def added(
    sources: Sources, hits: list[Hit], notes: list[Hit], query: str, found: list[Postings]
) -> list[Hit]:
    """Returns the hits of history and the notes, best first, with what became of the leading ones.

    A follow-up stands right after its hit, and a note that corrects a hit stands right before it.
    """
    ranked = sorted([*hits, *notes], key=lambda hit: -hit.score)
    leading = {hit.pointer: hit for hit in hits[:_LEADING_HITS]}
    placed: set[str] = set()
    has_ending = False
    for event in sources.archive.events(event_ids(leading)):
        hit, following = leading[event.pointer], []
        if hit.pointer in placed:
            continue
        placed.add(hit.pointer)
        rare = later_words.names_in(sources.archive, hit.text if _is_said(event) else "")
        if not has_ending and _is_error(event, query):
            following = _ending(sources.archive, event, found)
            has_ending = bool(following)
        following = following or _later_hits(sources.archive, event, hit.text, rare, query, found)
        # What already stands above is pointed to, and not said twice.
        flags = [f"{one.flags[-1]}: {one.pointer}" for one in following if one.pointer in placed]
        if not following and (changed := _code_flag(sources, event, hit.text, rare)):
            flags.append(changed)
        following = [one for one in following if one.pointer not in placed]
        placed.update(one.pointer for one in following)
        group = [hit._replace(flags=(*hit.flags, *flags))]
        known = {one.pointer: one for one in ranked}
        group += [_merged(one, known.get(one.pointer), hit) for one in following]
        note = corrections.of(sources, event, hit, rare, query, notes)
        if note and note.pointer not in placed and note.score <= hit.score:
            placed.add(note.pointer)
            group.insert(0, note._replace(score=hit.score))
        ranked = _regrouped(ranked, hit, group)
    return ranked


def _regrouped(ranked: list[Hit], hit: Hit, group: list[Hit]) -> list[Hit]:
    """Returns `ranked` with `group` in the place of `hit`, and nothing twice."""
    moved = {one.pointer for one in group} - {hit.pointer}
    others = [one for one in ranked if one.pointer not in moved]
    place = others.index(hit)
    return [*others[:place], *group, *others[place + 1 :]]


def _merged(follow_up: Hit, as_found: Hit | None, followed: Hit) -> Hit:
    """A follow-up that is a hit in its own right keeps the passages that answer the query."""
    text = follow_up.text
    if as_found and text.strip("… ") in as_found.text:
        text = as_found.text
    elif as_found and as_found.text.strip("… ") not in text:
        text = f"{text.removesuffix(' …')} … {as_found.text.removeprefix('… ')}"
    return follow_up._replace(text=text, score=followed.score)


def _later_hits(
    archive: ArchiveView, event: Event, excerpt: str, rare: Names, query: str, found: list[Postings]
) -> list[Hit]:
    """Returns the user's rejection of a hit, and the later word on it."""
    said_later: dict[int, Hit] = {}
    if reply := _rejection(archive, event, excerpt):
        said_later[reply.id] = _labelled(reply, gist(reply.text, later_words.QUOTE_BYTES), REPLY)
    if _is_said(event):
        said = later_words.of(archive, event, excerpt, rare, query)
        if said := said or _reversal(archive, event, found):
            later, sentence = said
            said_later.setdefault(later.id, _labelled(later, sentence, LATER))
    return list(said_later.values())


def _rejection(archive: ArchiveView, event: Event, excerpt: str) -> Event | None:
    """Returns the user's next message, if it turns down what the agent said or did."""
    if event.speaker != "agent" or event.subagent or event.action in ("read", "search"):
        return None
    reply_id, said_between = archive.lookup.reply_to(event.id, _REPLY_WITHIN)
    reply = archive.event(reply_id)
    if not reply or not (reply.action == "refuse" or changes.is_rejection(reply.text)):
        return None
    if later_words.subjects(reply.text[:_OPENING_CHARS]) & later_words.subjects(excerpt):
        return reply
    # A "no" after a closing question, such as an offer of more, answers only that question.
    ending = one_line(event.text[-_ENDING_CHARS:])
    if (
        ending.endswith(("?", "？"))
        and ending not in excerpt
        and not _TAKES_BACK.search(reply.text)
    ):
        return None
    return reply if said_between <= _SAID_BETWEEN else None


def _code_flag(sources: Sources, event: Event, excerpt: str, rare: Names) -> str:
    if not _is_said(event):
        return code_changes.of_code(sources, event, excerpt)
    symbols = [name for name in rare.coined if name.isidentifier()][:_SYMBOLS_FOLLOWED]
    return next(filter(None, (code_changes.of_name(sources, event, one) for one in symbols)), "")


def _is_said(event: Event) -> bool:
    return event.kind in ("message", "plan")


def _is_error(event: Event, query: str) -> bool:
    return _is_failure(event) or (event.speaker == "user" and bool(_ASKS_FOR_A_FIX.search(query)))


def _is_failure(event: Event) -> bool:
    return event.action == "run" and event.kind == "result" and not outputs.is_clean(event)


def _held_by(event: Event, found: list[Postings]) -> list[Postings]:
    """Returns the query's terms that an event holds, the rarest first."""
    first_row = event.id << PASSAGE_BITS
    rows = range(first_row, first_row + len(passages.split(event.text)))
    held = [one for one in found if event.id in one.events or not one.passages.isdisjoint(rows)]
    return sorted(held, key=lambda one: -one.weight)


def _ending(archive: ArchiveView, error: Event, found: list[Postings]) -> list[Hit]:
    """Returns the agent's closing report after the error last appeared in its session.

    A report as short as "All green now." comes with what the agent said or did before it.
    """
    held = _held_by(error, found)
    if not held:
        return []
    every_term = " AND ".join(one.term.match for one in held)
    again = archive.events(archive.lookup.matching(every_term, 20, Filters(session=error.session)))
    last = max((one.id for one in again if _is_failure(one)), default=error.id)
    following = _until_settled(archive, max(last, error.id))
    said = [one for one in following if one.speaker == "agent" and one.kind == "message"]
    said = [one for one in said if narration.share(one.text) < _MOSTLY_NARRATION]
    done = [one for one in following if one.kind == "call" and one.action in ("edit", "run")]
    shown = said[-1:]
    if not shown or len(shown[0].text) < _REPORT_CHARS:
        shown += said[-2:-1] or done[:1]
    return [_opening(one, ENDED) for one in sorted(shown, key=lambda one: one.id)]


def _until_settled(archive: ArchiveView, id: int) -> list[Event]:
    """Returns the rest of the turn; or the last of the turns that the user opened with "still"."""
    turn: list[Event] = []
    turns = 0
    for event in archive.neighbours(id, 0, 60 * _TURNS_FOLLOWED)[1:]:
        if event.speaker == "user":
            turns += 1
            if turns > _TURNS_FOLLOWED or not _NOT_YET.search(event.text[:_OPENING_CHARS]):
                return turn
            turn = []
        elif not event.rewound:
            turn.append(event)
    return turn if len(turn) < 60 * _TURNS_FOLLOWED else []


def _reversal(
    archive: ArchiveView, choice: Event, found: list[Postings]
) -> tuple[Event, str] | None:
    """Returns a later message that takes back what the query asks about, with its sentence."""
    held = _held_by(choice, found)
    whole = sum(one.weight for one in found if one.passages)
    if not held or sum(one.weight for one in held) < _ON_SUBJECT * whole:
        return None
    subjects = later_words.subjects(" ".join(one.term.text for one in held))
    # The agent's answer to a request carries it out, and does not take it back.
    answered = archive.lookup.turn_ends([choice.id])[choice.id] if choice.speaker == "user" else 0
    rows = _likely_reversals(archive, choice, held, whole)
    events = {event.id: event for event in archive.events({row >> PASSAGE_BITS for row in rows})}
    for row in rows:
        id, number = divmod(row, 1 << PASSAGE_BITS)
        later = events.get(id)
        if not later or (later.time, id) <= (choice.time, choice.id):
            continue
        if choice.id < id < answered and later.session == choice.session:
            continue
        share = sum(one.weight for one in held if row in one.passages) / whole
        if not later_words.is_first_hand(later) or share < _least_share(choice, later):
            continue
        for sentence in sentences("".join(passages.split(later.text)[number : number + 1])):
            if "```" in sentence:
                break  # what is in a code block is shown, and not said
            if sentence.endswith("?") or sentence in one_line(choice.text):
                continue  # it only asks, or the message was sent again
            cue = _TAKES_BACK.search(sentence)
            if not cue and later.speaker == "user" and share >= _ON_SUBJECT:
                cue = _PREFERS.search(sentence)
            if cue and subjects & later_words.subjects(sentence[cue.end() :][:_OBJECT_CHARS]):
                return later, later_words.quote(sentence, cue.start())
    return None


def _least_share(choice: Event, later: Event) -> float:
    """Returns how much of the query a passage must hold to be about the same choice."""
    if later.session != choice.session:
        return _SAME_SUBJECT
    return 0 if later.speaker == "user" else _ON_SUBJECT


def _likely_reversals(
    archive: ArchiveView, choice: Event, held: list[Postings], whole: float
) -> list[int]:
    """Returns later passages that hold nearly all of the query, the last archived first.

    The user reverses a choice in few words, so soon after it one of its terms will do.
    """
    start, end = (id << PASSAGE_BITS for id in (choice.id + 1, _end_of_turns(archive, choice)))
    soon = {row for one in held for row in one.passages if start <= row < end}
    after = Filters(kind="message", since=choice.time)
    likely = set()
    for rows in (soon, _holding(held, _SAME_SUBJECT * whole)):
        newest = heapq.nlargest(_MOST_ROWS, rows)
        said = archive.lookup.among({row >> PASSAGE_BITS for row in newest}, after)
        likely.update([row for row in newest if row >> PASSAGE_BITS in said][:_READ])
    return sorted(likely, reverse=True)


def _holding(held: list[Postings], least: float) -> set[int]:
    """Returns the passages whose terms weigh at least so much."""
    spare = sum(one.weight for one in held) - least
    if spare < 0:
        return set()
    needed = [one.passages for one in held if one.weight > spare]
    rows = set.intersection(*needed) if needed else set().union(*(one.passages for one in held))
    if len(needed) == len(held):
        return rows
    return {
        row for row in rows if sum(one.weight for one in held if row not in one.passages) <= spare
    }


def _end_of_turns(archive: ArchiveView, choice: Event) -> int:
    end = choice.id
    for _ in range(_TURNS_NEAR + 1):
        end = archive.lookup.turn_ends([end])[end]
    return end


def _opening(event: Event, label: str) -> Hit:
    if event.kind == "call":
        return _labelled(event, terms.around(event.text, 0, excerpts.EXCERPT_BYTES), label)
    texts: dict[int, str] = {}
    for number, text in enumerate(passages.split(event.text)):
        if sum(map(len, texts.values())) < _OPENING_CHARS:
            texts[number] = text
    return _labelled(event, excerpts.joined(event, texts), label)


def _labelled(event: Event, text: str, label: str) -> Hit:
    hit = event_hit(event, text)
    return hit._replace(flags=(*hit.flags, label))
