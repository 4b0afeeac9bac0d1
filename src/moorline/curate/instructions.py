"""What the user has had to tell several sessions, in whatever words.

Two kinds are found. A rule, marked by "never" or the like, that recurs. And a direction that hangs
on a word of the user's own, such as a tracker's name: one that the agent seldom brings up, as it
would if the word were just the subject of the work.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from moorline.curate.proposals import Change, Proposal
from moorline.recall import evidence
from moorline.recall.sources import Sources
from moorline.records import Event, Filters, Note
from moorline.text import likeness, sentences, terms, thoughts
from moorline.text.budget import clip, counted, quoted
from moorline.text.likeness import Statement

_MESSAGE_CHARS = 4_000
_TYPED_CHARS = 600  # in a longer message, only what is marked as a rule counts
_SENTENCE_CHARS = 240
_CLAUSE_ENDS = re.compile(r"[,;:] | - | (?:and then|and|but|then|so) ")
_DIRECTS = re.compile(
    r"(?i)\W*(?:(?:and|but|ok|okay|yes|yeah|also|now|just|please|always|then)\W+)*"
    r"(?:(?:can|could|would) (?:you|we)|let['’]?s|you (?:do not|don['’]?t|can['’]?t|should|need)"
    r"|do not|(?:add|assign|commit|create|do|file|group|keep|log|make|open|put|run|send|split|tag"
    r"|track|use|write)\b|.*\b(?:goes|go|belongs?|lives?) (?:in|to|under)\b)"
)
# Asking to be told something is a task, however often it is asked in one way.
_ENQUIRES = re.compile(r"(?i)\b(?:check|explain|help|look|review|show|tell|understand|see)\b")
_SAME_RULE = 0.6  # the share of the shorter one's words that two wordings of a rule have in common
_FEWEST_SESSIONS = 3  # for a direction; a rule needs two
_TOGETHER = 0.6  # the share of a word's sessions in which it directs, with the same companion
_AGENTS_SHARE = 6  # for each use by the user, how often the agent may say the two together
_QUOTES = 3


class _Said(NamedTuple):
    clause: str
    event: Event
    statement: Statement


def proposals(
    sources: Sources, prompts: list[Event], notes: list[Note], project: str
) -> Iterator[Proposal]:
    """Except what a note holds already, retracted or not."""
    known = [likeness.statement(text) for note in notes for text in _texts_of(note)]
    cited = {item.key for note in notes for item in note.evidence}
    taken: dict[int, list[str]] = defaultdict(list)  # the clauses in a proposal, by their event
    for core, group in [*_rules(prompts), *_directions(sources, prompts)]:
        is_cited = sum(f"{said.event.key:x}" in cited for said in group) > 1
        is_taken = any(_overlaps(said, taken[said.event.id]) for said in group)
        if is_cited or is_taken or any(_covers(one, core) for one in known):
            continue
        for said in group:
            taken[said.event.id].append(said.clause)
        if proposal := _proposal(group, project):
            yield proposal


def _overlaps(said: _Said, clauses: list[str]) -> bool:
    return any(clause in said.clause or said.clause in clause for clause in clauses)


def _texts_of(note: Note) -> list[str]:
    quotes = [item.quote for item in note.evidence]
    return [note.title, *sentences.sentences(note.content[:_MESSAGE_CHARS]), *quotes]


def _covers(known: Statement, core: Statement) -> bool:
    return core.words <= known.words and core.denies == known.denies


def _sentences(event: Event) -> list[str]:
    found = sentences.sentences(event.text[:_MESSAGE_CHARS])
    return [one for one in found if len(one) <= _SENTENCE_CHARS and thoughts.is_prose(one)]


def _sessions(group: list[_Said]) -> int:
    return len({said.event.session for said in group})


def _rules(prompts: list[Event]) -> Iterator[tuple[Statement, list[_Said]]]:
    said = []
    for event in prompts:
        for sentence in _sentences(event):
            for text in dict.fromkeys([sentence, *_CLAUSE_ENDS.split(sentence)]):
                statement = likeness.statement(text)
                if sentences.is_firm(text) and len(statement.words) > 1 and text[-1] not in "?？":
                    said.append(_Said(text, event, statement))
    first_of = list(range(len(said)))
    for earlier, later in likeness.likely_pairs([one.statement for one in said]):
        if first_of[later] == later and _is_same_rule(said[earlier], said[later]):
            first_of[later] = first_of[earlier]
    groups = defaultdict(list)
    for place, first in enumerate(first_of):
        groups[first].append(said[place])
    for group in groups.values():
        is_one_paste = len({one.event.text for one in group}) == 1
        if _sessions(group) > 1 and not (is_one_paste and len(group[0].event.text) > _TYPED_CHARS):
            shared = frozenset.intersection(*(one.statement.words for one in group))
            yield group[0].statement._replace(words=shared or group[0].statement.words), group


def _is_same_rule(one: _Said, other: _Said) -> bool:
    first, second = one.statement, other.statement
    if (first.denies, first.numbers) != (second.denies, second.numbers):
        return False
    shared = len(first.words & second.words)
    fewest = min(len(first.words), len(second.words))
    is_close = shared >= max(min(3, fewest), _SAME_RULE * fewest)
    is_swapped = len(first.words - second.words) == len(second.words - first.words) == 1
    return is_close and not is_swapped


def _directions(sources: Sources, prompts: list[Event]) -> Iterator[tuple[Statement, list[_Said]]]:
    directing: dict[str, list[_Said]] = defaultdict(list)
    sessions_with: dict[str, set[str]] = defaultdict(set)
    for event in prompts:
        for sentence in _sentences(event) if len(event.text) <= _TYPED_CHARS else ():
            for clause in _CLAUSE_ENDS.split(sentence):
                said = _Said(clause, event, likeness.statement(clause))
                for word in said.statement.words:
                    sessions_with[word].add(event.session)
                    if _directs(clause, sentence):
                        directing[word].append(said)
    for word, group in sorted(directing.items(), key=lambda item: (-_sessions(item[1]), item[0])):
        needed = max(_FEWEST_SESSIONS, _TOGETHER * len(sessions_with[word]))
        companions = Counter(other for said in group for other in said.statement.words - {word})
        core = {word, min(companions, key=lambda other: (-companions[other], other), default=word)}
        together = [said for said in group if core <= said.statement.words]
        naming = [said for said in group if word in _names_in(said.clause)]
        if _sessions(together) < needed <= _sessions(naming):  # a name needs no companion
            core, together = {word}, group
        if _sessions(together) >= needed and _is_the_users(sources, together, *core):
            yield Statement(frozenset(core), together[0].statement.denies), together


def _names_in(clause: str) -> set[str]:
    return set(map(terms.stem, re.findall(r"(?<=[a-z] )[\"'`]?([A-Z][a-z]{2,})\b", clause)))


def _directs(clause: str, sentence: str) -> bool:
    is_imperative = _DIRECTS.match(clause) or _DIRECTS.match(sentence)
    return bool(is_imperative) and not _ENQUIRES.search(clause)


def _is_the_users(sources: Sources, group: list[_Said], *stems: str) -> bool:
    spelled = {terms.stem(word): word for word in terms.words(group[0].clause)}
    match = " AND ".join(terms.phrase(spelled.get(stem, stem)) or '""' for stem in stems)
    most = _AGENTS_SHARE * len(group)
    return len(sources.archive.lookup.passages(match, most + 1, Filters(speaker="agent"))) <= most


def _proposal(group: list[_Said], project: str) -> Proposal | None:
    """The plainest wording is the title, and the rest are given as they were said."""
    by_session = {said.event.session: said for said in sorted(group, key=_wordiness, reverse=True)}
    chosen = sorted(by_session.values(), key=_wordiness)
    cited = [(said, evidence.cite(said.clause, said.event, project)) for said in chosen]
    typed = [(said, quote) for said, quote in cited if quote and quote.speaker == "user"]
    quotes = tuple(quote for _, quote in typed)
    if len(quotes) < 2:
        return None
    wordings = list(dict.fromkeys(_wording(said) for said, _ in typed))[:_QUOTES]
    content = wordings[0]
    if len(wordings) > 1:
        content = f"The user has said, in different sessions: {'; '.join(map(quoted, wordings))}"
    note = Note(
        clip(typed[0][0].clause, 100),
        content,
        "constraint",
        evidence=quotes[:_QUOTES],
        author="dream",
    )
    reason = f"The user said this in {counted(len(quotes), 'session')}"
    return Proposal("instruction", reason, (Change(None, note),), quotes[0])


def _wording(said: _Said) -> str:
    """The clause's whole sentence, without the request on which it rode."""
    span = sentences.locate(said.clause, said.event.text)
    return sentences.widen(said.event.text, *span) if span else said.clause


def _wordiness(said: _Said) -> tuple[bool, int]:
    return said.clause.endswith("?"), len(said.clause)
