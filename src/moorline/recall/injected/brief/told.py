"""This module knows what the notes, rules files and host's memory tell the agent anyway."""

from collections.abc import Iterable

from moorline.recall.injected.brief.line import Line
from moorline.text import sentences, stances
from moorline.text.budget import one_line

_LONG_KEY = 4  # from this many terms on, one of them may be missing from another wording


class Told:
    def __init__(self, texts: Iterable[str]) -> None:
        texts = list(texts)
        self._whole = one_line("\n".join(texts)).casefold()
        self._statements = []
        for line in "\n".join(texts).splitlines():
            for text in dict.fromkeys([line, *sentences.sentences(line)]):
                self._statements.append(set(stances.of(text)))

    def holds(self, text: str) -> bool:
        return text.casefold() in self._whole

    def says(self, line: Line) -> bool:
        if line.kind not in ("rule", "surroundings"):
            return all(map(self.holds, line.terms))
        terms = set(line.terms)
        needed = len(terms) - len(terms) // _LONG_KEY
        return any(len(terms & statement) >= needed for statement in self._statements)
