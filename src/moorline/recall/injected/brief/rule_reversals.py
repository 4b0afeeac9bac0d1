"""This module finds where the user took a rule back."""

from collections import defaultdict

from moorline.recall.injected.brief.rule_groups import Key, Said
from moorline.text import rule_cues, stances


class Reversals:
    """Finds where the user took something back. Only what was said since then still counts."""

    def __init__(self, everything: list[Said]) -> None:
        self._holding: dict[str, list[Said]] = defaultdict(list)
        for said in everything:
            is_firm = said.finding.sort not in ("request", "statement")
            if said.is_typed and (is_firm or rule_cues.WITHDRAWS.search(said.finding.text)):
                for term in said.terms:
                    self._holding[term].append(said)

    def not_reversed(self, key: Key, group: list[Said]) -> list[Said]:
        if not group:
            return []
        own = {said.finding.event for said in group}
        reversed_at = 0.0
        for term in stances.distinctive(key) or key:
            for said in reversed(self._holding[stances.opposite(term)]):
                if said.finding.time <= max(reversed_at, group[0].finding.time):
                    break
                if said.finding.event not in own and _reverses(said, key, term):
                    reversed_at = said.finding.time
        return [said for said in group if said.finding.time >= reversed_at]


def _reverses(later: Said, key: Key, term: str) -> bool:
    subjects = set(map(stances.plain, key))
    shared = subjects & set(map(stances.plain, later.terms))
    if len(shared) >= min(2, len(subjects)):
        return True
    subject = stances.plain(term)
    if len(key) > 3 or subject in stances.PRACTICE or subject in stances.EVERYDAY:
        return False
    return len(later.terms) <= 2 or bool(rule_cues.WITHDRAWS.search(later.finding.text))
