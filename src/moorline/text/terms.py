"""This module makes search terms: what is indexed for a text, and what a query asks for."""

import re
import unicodedata
from functools import lru_cache
from itertools import filterfalse
from typing import NamedTuple

from moorline.text import forms
from moorline.text.budget import clip, one_line

MOST_TERMS = 32

CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff"
_WORD_BYTES = bytes(b if chr(b).isalnum() else 32 for b in range(128)) + b" " * 128
_PART = r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+"

STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being
    both but by can could d did do does doing done during each for from had has have
    having he her here hers him his how i if in into is it its just ll m many me might
    more most much my no nor not of off on once only or other our out over own re s same
    she should so some such t than that the their them then there these they this those
    through to too under until up us ve very was we were what when where which while who
    whom whose why will with would you your""".split()
)
# These put a question about the past, and are rare enough in history to pass for its subject.
_OF_ASKING = frozenset(
    """actually anything couldn didn doesn don end ended even ever exactly get go got happen
    happened instead isn like one rather really said say something still tell thing though told
    want wanted wasn went weren wouldn""".split()
)


class Term(NamedTuple):
    """A term is one thing that a query asks for."""

    match: str  # an FTS5 expression made only of quoted strings
    text: str
    required: bool = False
    share: float = 1.0  # a hyphenated word and its halves are one thing asked for, not three


def parts(name: str) -> list[str]:
    """Splits a name: parseHTTPHeader and parse_http_header both give parse, http, header."""
    return [part.lower() for part in re.findall(_PART, name)]


@lru_cache(maxsize=50_000)
def _humps(word: bytes) -> str:
    return " ".join(parts(word.decode())) if len(word) <= 80 and not word[1:].islower() else ""


def _spaced(text: str) -> str:
    """FTS5 takes a run of CJK for one word, so each character is made a word of its own."""
    return text if text.isascii() else re.sub(f"[{CJK}]", r" \g<0> ", text)


def indexed(text: str) -> tuple[str, str]:
    """Returns a search index's two columns: the text, and the parts of its camel-case words."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
    words = dict.fromkeys(
        filterfalse(bytes.islower, text.encode(errors="replace").translate(_WORD_BYTES).split())
    )
    mixed = filterfalse(
        bytes.isupper, filterfalse(bytes.isdigit, filterfalse(bytes.istitle, words))
    )
    return _spaced(text), " ".join(map(_humps, mixed))


def is_cjk(text: str) -> bool:
    return re.match(f"[{CJK}]", text) is not None


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", _spaced(text))


def phrase(text: str) -> str:
    """Returns an FTS5 expression for the words of `text` in a row; empty if it has none."""
    found = words(unicodedata.normalize("NFC", text))
    return f'"{" ".join(found[:MOST_TERMS])}"' if found else ""


def parse(query: str) -> list[Term]:
    """Returns a query's terms. Text in double quotes is required, and nothing else is syntax."""
    query = unicodedata.normalize("NFC", query).replace("“", '"').replace("”", '"')
    phrases = filter(phrase, re.findall(r'"([^"]*)"', query))
    terms = [Term(phrase(text), text, required=True) for text in phrases]
    rest = re.sub(r'"[^"]*"', " ", query)
    for run in re.findall(f"[{CJK}]+", rest):
        pairs = [run[start : start + 2] for start in range(max(len(run) - 1, 1))]
        terms += [Term(phrase(pair), pair) for pair in pairs]
    for token in re.findall(r"\w+(?:(?:[./\\-]|::)\w+)*", re.sub(f"[{CJK}]", " ", rest)):
        terms += _spellings(token)
    distinct: dict[str, Term] = {}
    for term in _without(_without(terms, STOP_WORDS), _OF_ASKING):
        distinct.setdefault(term.match.lower(), term)
    return list(distinct.values())[:MOST_TERMS]


def _without(terms: list[Term], words: frozenset[str]) -> list[Term]:
    """Leaves the words out, unless nothing else would be left."""
    return [term for term in terms if term.required or term.text.lower() not in words] or terms


def _spellings(token: str) -> list[Term]:
    whole = phrase(token)
    if not whole:
        return []
    spellings = [whole, *map(phrase, forms.of(token))]
    if token.isascii():
        spellings.append(phrase(" ".join(parts(token))))
    elif root := forms.root(token):
        spellings.append(f"{phrase(root)}*")
    match = f"({' OR '.join(dict.fromkeys(map(str.lower, spellings)))})"
    # A hyphen in prose joins words that also stand alone.
    if re.fullmatch(r"[^\W\d_]+(?:-[^\W\d_]+)+", token):
        halves = [Term(phrase(word), word, share=0.5) for word in token.split("-")]
        return [Term(match, token, share=0.5), *halves]
    return [Term(match, token)]


def folded(text: str) -> str:
    """Removes case and accents, character for character, so that offsets still hold."""
    if text.isascii():
        return text.lower()
    return "".join(unicodedata.normalize("NFD", character)[0].lower()[0] for character in text)


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """Returns a start that the word's other forms share.

    It only places excerpts; the index has a real stemmer.
    """
    word = folded(word)
    return re.sub(r"(?<=[a-z]{3})(?:ings?|ies|ed|es|s|e|y)$", "", word)


def excerpt(text: str, words: list[str], limit: int) -> str:
    """Returns the stretch of `text` that holds the most of `words`, on one line."""
    if len(text) <= limit:
        return clip(one_line(text), limit)
    text = unicodedata.normalize("NFC", text)
    lower = folded(text)
    places = sorted(
        (match.start(), word)
        for word in set(map(stem, words))
        for match, _ in zip(re.finditer(re.escape(word), lower), range(20), strict=False)
    )
    reach = limit * 2 // 3
    best = max(
        (start for start, _ in places),
        key=lambda start: len({word for place, word in places if start <= place < start + reach}),
        default=0,
    )
    return around(text, best, limit)


def around(text: str, position: int, limit: int) -> str:
    """Returns an excerpt that opens shortly before `position`, at the start of a line or word."""
    start = max(position - limit // 6, 0)
    if start:
        breaks = [found for mark in "\n " if (found := text.find(mark, start, position)) >= 0]
        start = breaks[0] + 1 if breaks else start
    return clip(("…" if start else "") + one_line(text[start : start + limit * 4]), limit)
