"""A stance is what a clause is for or against: "pnpm, never npm" gives `pnpm` and `!npm`."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

from moorline.text import everyday, rule_cues, terms

AGAINST = "!"
_STEM_CHARS = 6  # enough to tell words apart, and short of most endings and many slips
_KATAKANA, _HAN = "\u30a1-\u30fa\u30fc", "\u3400-\u9fff"
_TOKEN = re.compile(
    r"(?P<address>https?://\S+|(?:\.\./|~/)[\w./~-]*\w|[\w.-]+(?:/[\w.-]+)+\.\w+|(?<!\S)/[\w:-]+)"
    rf"|(?P<turn>[,;:.!?、。，；]|\s-\s)|(?P<han>[{_HAN}]+)|[{_KATAKANA}]+"
    r"|(?P<denies_before>ないで|ではなく|じゃなく|わない|しない|말고)"
    rf"|[^\W_\u3040-\u30ff{_HAN}]+(?:-[a-z]+)*(?:'[a-z]+)?"
)
_DENIES = frozenset(
    """not no never dont don't doesn't isn't shouldn't can't cannot mustn't without avoid stop
    away instead rather nicht kein keine keinen nie niemals statt pas jamais nunca não не никогда
    вместо""".split()
)
_ENDS_A_DENIAL = frozenset("but use only forget just aber sondern mais pero sino".split())
_DENIES_IN_CHINESE = re.compile("不要|不许|不准|而不是|请勿|禁止|别")


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    word = word.removesuffix("'s").replace("'", "")
    if word in ("prs", "todos"):
        return word[:-1]
    word = re.sub(r"(?<=[a-z]{3})(?:ings?|ies|ed|es|s|e|y)$", "", word)
    word = re.sub(r"([a-z])\1$", r"\1", word)  # "committed" has lost its ending, and now its "t"
    return word[:_STEM_CHARS]


EVERYDAY = frozenset(map(stem, everyday.WORDS.split()))
PRACTICE = frozenset(map(stem, rule_cues.PRACTICE.split()))


def of(clause: str) -> list[str]:
    """Returns the clause's informative words, with `AGAINST` before those that it denies."""
    found: list[str] = []
    denied = False
    last_turn, previous = 0, ""
    text = unicodedata.normalize("NFKC", clause).casefold().replace("’", "'")
    for token in _TOKEN.finditer(text):
        word = token[0]
        if token["turn"]:
            denied, last_turn = False, len(found)
        elif token["denies_before"]:  # Japanese and Korean deny what has just been named
            found[last_turn:] = [AGAINST + plain(term) for term in found[last_turn:]]
            last_turn = len(found)
        elif token["han"]:
            for number, piece in enumerate(_DENIES_IN_CHINESE.split(word)):
                denied |= number > 0
                found += [AGAINST * denied + pair for pair in _words_in_han(piece)]
        elif word in _DENIES:
            denied = True
        elif word in _ENDS_A_DENIAL and (word != "use" or previous not in _DENIES):
            denied = False
        elif token["address"]:
            found.append(AGAINST * denied + word.rstrip("/.,"))
        elif _is_informative(word):
            found.append(AGAINST * denied + stem(word))
        previous = word
    return list(dict.fromkeys(found))


def _words_in_han(run: str) -> list[str]:
    """Chinese has no spaces, so each pair of characters stands for a word."""
    pairs = [run[start : start + 2] for start in range(max(len(run) - 1, 1))]
    return [pair for pair in pairs if pair and pair not in rule_cues.FILLERS]


def _is_informative(word: str) -> bool:
    if word.isdigit() or (len(word) == 1 and word.isascii()):
        return False
    start = word.partition("'")[0]
    return start not in terms.STOP_WORDS and start not in rule_cues.FILLERS


def plain(term: str) -> str:
    return term.removeprefix(AGAINST)


def opposite(term: str) -> str:
    return plain(term) if term.startswith(AGAINST) else AGAINST + term


def is_address(term: str) -> bool:
    return "/" in term


def distinctive(found: Collection[str]) -> set[str]:
    """Returns those that are more than the words of any day's request."""
    return {term for term in found if term not in EVERYDAY}
