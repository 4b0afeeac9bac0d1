"""This module chooses the user's rules for the brief: those said often, or once and firmly."""

from moorline.recall.injected.brief.history import History
from moorline.recall.injected.brief.line import Line
from moorline.recall.injected.brief.rule_groups import Said, groups_of, is_a_rule, without_pastes
from moorline.recall.injected.brief.rule_reversals import Reversals
from moorline.recall.injected.brief.rule_wording import line_for, worth_of
from moorline.text import stances

ENOUGH_ONCE = 3.0  # for a clause that was said in one session only

_MOST_SAID_ONCE = 8


def lines(past: History) -> list[Line]:
    everything = list(map(Said.of, past.findings.of_kind("direction")))
    reversals = Reversals(everything)
    candidates = [said for said in everything if said.finding.sort != "statement"]
    taken: set[str] = set()
    found: list[Line] = []
    for key, group in groups_of(candidates):
        group = reversals.not_reversed(key, without_pastes(group))
        if sum(said.name in taken for said in group) * 2 < len(group) and is_a_rule(key, group):
            line = line_for(past, key, group)
            if not _restates(line, found):
                found.append(line)
            taken.update(said.name for said in group)
    unused = [said for said in reversed(candidates) if said.name not in taken and said.is_typed]
    return found + _said_once_lines(past, unused, reversals, found)


def _said_once_lines(
    past: History, unused: list[Said], reversals: Reversals, recurring: list[Line]
) -> list[Line]:
    enough = [said for said in unused if worth_of(said) >= ENOUGH_ONCE and _says_something(said)]
    possible = [(line_for(past, tuple(sorted(said.terms)), [said]), said) for said in enough]
    once: list[Line] = []
    for line, said in sorted(possible, key=lambda pair: -pair[0].worth):
        still_holds = reversals.not_reversed(tuple(line.terms), [said])
        if still_holds and not _restates(line, recurring + once):
            once.append(line)
        if len(once) == _MOST_SAID_ONCE:
            break
    return once


def _restates(line: Line, others: list[Line]) -> bool:
    terms = set(stances.of(line.statement))
    for other in others:
        if terms.issuperset(other.terms) and len(terms) <= 2 * len(other.terms) + 1:
            return True
        shared = terms.intersection(stances.of(other.statement))
        if line.sessions == 1 and len(shared) >= max(2, len(terms) / 2):
            return True
    return False


def _says_something(said: Said) -> bool:
    return len(said.terms) >= 2 and bool(stances.distinctive(said.terms))
