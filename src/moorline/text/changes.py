"""This module reads what a sentence says has changed, and whether a reply rejects something.

It knows English, and a few words of other languages. What it misses is still found by a search.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from moorline.text import sentences

Sort = Literal["succession", "removal", "value", "behaviour"]

# One name, in backticks or not: `--dry-run`, src/a.py, parse(), wkhtmltopdf.
_NAME = r"\**(?P<name>`[^`\n]{2,80}`|\w[\w./-]*\w(?:\(\))?)\**"
_ARTICLES = r"(?:(?:the|our|all|old|unused|dead|legacy|now-\w+|redundant|obsolete) ){0,3}"
_SORT = r"(?: [a-z]+)?"  # as in "the foo helper"
_OBJECT = rf"\**:? {_ARTICLES}{_NAME}"
_WAS = rf"{_NAME}{_SORT} (?:is|are|was|were|(?:has|have) been|got)(?: now)?"
# These name a successor, so even a plain word in them is the name of something.
_SUCCESSIONS = (
    rf"\b(?:replaced?|swap(?:ped)?(?: out)?){_OBJECT}{_SORT} (?:with|by|for)\b",
    rf"\b(?:switch(?:ed)?|migrated?|moved? away) (?:[\w`]+ ){{0,4}}?(?:from|off){_OBJECT}",
    rf"\b(?:drop(?:ped)?|removed?|ditch(?:ed)?){_OBJECT}{_SORT} (?:for|in favou?r of)\b",
    rf"\b(?:stop(?:ped)? using|no longer us(?:e|es|ing)){_OBJECT}",
    rf"{_WAS} (?:replaced|superseded)\b",
)
_REMOVALS = (
    rf"\b(?:removed?|deleted?|drop(?:ped)?|revert(?:ed)?|renamed?|got rid of){_OBJECT}(?![\w'’`])",
    rf"{_WAS} (?:removed|deleted|dropped|reverted|renamed|gone)\b",
)
_NEW_VALUES = (
    rf"\b(?:changed|raised|lowered|increased|reduced|bumped|moved){_OBJECT}{_SORT}"
    r" (?:from\b|to [\d`\"])",
)
_NEW_BEHAVIOURS = (rf"{_NAME}{_SORT} (?:(?:now|no longer) [a-z]+s|is now|is no longer)\b",)
_PATTERNS: dict[Sort, tuple[str, ...]] = {
    "succession": _SUCCESSIONS,
    "removal": _REMOVALS,
    "value": _NEW_VALUES,
    "behaviour": _NEW_BEHAVIOURS,
}
# The index finds such sentences by these words, whose other forms it knows.
SUCCESSION_CUES = (
    "replace OR swap OR switch OR migrate OR ditch OR supersede OR away OR favor OR favour OR drop "
    'OR "stop using" OR "longer use"'
)
CUES = (
    f"{SUCCESSION_CUES} OR remove OR delete OR revert OR rename OR rid OR gone OR changed OR raise "
    "OR lower OR increase OR reduce OR bump OR move OR now OR longer"
)
# What stands before such words when the change is only thought of, or is ruled out.
_NOT_DONE = re.compile(
    r"(?i)\b(?:not|never|if|unless|whether|when|once|could|would|should|might|may|can|will|to|or"
    r"|since|your?|either|consider|option|maybe|let me|verif\w+|checks?|asserts?|ensures?)\b"
    r"|n['’]t\b|['’](?:ll|d)\b"
)
_CLAUSE_CHARS = 60

_UNDO = r"(?:revert|undo|scrap|roll back|never ?mind)\b"
_REJECTION = re.compile(
    r"(?i)\W*(?:(?:ok(?:ay)?|hm+|uh|oh|actually|wait|sorry|please|let['’]?s|can you|just)\W+)*"
    r"(?:(?:no+|nope|nah|nein|non|não|нет)(?:[,.!:;]|\s*$| [-–—]"
    r"| (?=i\b|we\b|wait|don|do not|that|this|remove|keep|use|let|please|thanks|" + _UNDO + "))"
    rf"|{_UNDO}|(?:remove|delete|drop) (?:this|that|it|them|those|these|.{{1,60}} again)\b"
    r"|(?:that|this|it)(?:['’]?s| is| was) (?:wrong|incorrect|not (?:what|right|correct|true))"
    r"|(?:do not|don['’]?t) (?:do|add|use|change) (?:that|this|it)\b"
    r"|i (?:do not|don['’]?t) (?:like|want)\b|i disagree"
    r"|不对|不行|不要|取消|撤回|いいえ|やめ|아니)"
)
_CONTENT = re.compile(r"(?i)\W*no\w*\W+(?:\S+ ){0,4}(?:fine|ok|okay|good|all|enough)\b")


class Change(NamedTuple):
    name: str
    position: int
    sort: Sort


def stated(sentence: str, *, may_order: bool) -> Iterator[Change]:
    """Yields what the sentence says was replaced, removed or changed.

    With `may_order`, an order to do so counts too. An agent's "Remove X" is only a step of a plan.
    """
    if sentence.rstrip("* ").endswith(("?", ":")):  # it asks, or only leads in to what matters
        return
    for sort, patterns in _PATTERNS.items():
        for match in (one for pattern in patterns for one in re.finditer(pattern, sentence, re.I)):
            start = match.start()
            if _NOT_DONE.search(sentence[max(start - _CLAUSE_CHARS, 0) : start]):
                continue
            if may_order or start == match.start("name") or _is_past(match[0]):
                yield Change(plain(match["name"]), start, sort)


def turns_against(text: str, name: str, *, is_sure: bool) -> bool:
    """Tells whether a note says that `name` has changed, or is not the one to use.

    Unless it `is_sure` that this is a name, only its replacement counts.
    """
    denial = rf"(?i)\b(?:not|never|instead of|no longer)(?: use| call)? `?{re.escape(name)}(?!\w)"
    for sentence in sentences.sentences(text):
        if name.lower() not in sentence.lower():
            continue
        if is_sure and re.search(denial, sentence):
            return True
        for change in stated(sentence, may_order=True):
            if change.name.lower() == name.lower() and (is_sure or change.sort == "succession"):
                return True
    return False


def _is_past(words: str) -> bool:
    return re.match(r"(?i)\*|\w+ed\b|got|no longer", words) is not None


def plain(name: str) -> str:
    """Returns a name without its backticks and arguments."""
    return name.strip("`").partition("(")[0]


def is_rejection(reply: str) -> bool:
    """Tells whether a reply opens by turning down what it answers. "No, that's fine" does not."""
    return bool(_REJECTION.match(reply)) and not _CONTENT.match(reply)
