"""This module measures how much of one text another already says, by words and word pairs."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Set
from itertools import pairwise

# Scripts that put no space between words: kana, Chinese, Thai, Lao, Khmer and Burmese.
_UNSPACED = "[\u3040-\u30ff\u3400-\u9fff\u0e00-\u0eff\u1780-\u17ff\u1000-\u109f]"
_WORD = re.compile(r"[^\s!-/:-@\[-^`{-~’“”—–…、。，：！？]+")
_STEM_CHARS = 7  # a long word's ending is mostly inflection


class Terms:
    """Terms are the words of a text, and each pair of neighbours."""

    def __init__(self, text: str) -> None:
        if not text.isascii():
            text = re.sub(_UNSPACED, r" \g<0> ", text)
        words = [
            word[:_STEM_CHARS] if word.isalpha() else word
            for word in _WORD.findall(text.casefold())
        ]
        self.words = set(words)
        self.pairs = set(pairwise(words))

    def add(self, other: "Terms") -> None:
        self.words |= other.words
        self.pairs |= other.pairs


class Rarity:
    """Weighs words by how few texts of a collection hold them. It needs no list of common words."""

    def __init__(self, collection: Iterable[Terms]) -> None:
        self.texts_holding: Counter[str] = Counter()
        total = 1
        for terms in collection:
            self.texts_holding.update(terms.words)
            total += 1
        self._weight = {
            word: math.log(1 + total / count) for word, count in self.texts_holding.items()
        }

    def of(self, words: Set[str]) -> float:
        return math.fsum(map(self._weight.__getitem__, words))

    def _of_pairs(self, pairs: Set[tuple[str, str]]) -> float:
        weight = self._weight
        return math.fsum([weight[first] + weight[second] for first, second in pairs]) / 2

    def novelty(self, terms: Terms, known: Terms) -> float:
        """Returns the share of `terms` that `known` lacks, from 0 to 1."""
        whole = self.of(terms.words) + self._of_pairs(terms.pairs)
        lacking = self.of(terms.words - known.words) + self._of_pairs(terms.pairs - known.pairs)
        return lacking / whole if whole else 0.0
