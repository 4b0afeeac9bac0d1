"""Decisions and abandoned approaches, only where the agent stated them outright."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from moorline.records import Event
from moorline.text import sentences
from moorline.text.budget import counted, fitting, quoted, size

_SHORTEST, _LONGEST = 30, 260
_CUE = r"(?i)instead|rather than|decid|decision|chos|going with|go with|opted|work|revert|abandon|决定|改用|放弃|行不通"
_CHOOSES = (
    r"(?i)\b(?:I(?:['’]ll| will|['’]m going to)|we(?:['’]ll| will)|let me|let['’]s) (?:\w+ly |just |also |now )?"
    r"(?:use|keep|make|store|switch|move|implement|add|put|change|return|pass|treat|leave|do|reuse|replace|handle)\b"
    r".{3,200}\b(?:instead|rather than)\b"
    r"|\bI(?:['’]m| am) (?:using|keeping|making|switching|moving|changing|leaving|treating|replacing|adding)\b"
    r".{3,200}\b(?:instead of|rather than)\b"
    r"|\b(?:I|we)(?:['’]ve| have)? (?:decided|chose|opted)\b|\b(?:I|we)(?:['’]m|['’]re|['’]ll) (?:going|go) with\b"
    r"|^\W{0,4}Decision\W{0,3}:|决定(?:用|使用|采用|改)|改用"
)
_DROPS = (
    r"(?i)\b(?:won['’]t|will not|can['’]t|cannot) work\b.{0,60}(?:because|since|:|—| - )"
    r"|\b(?:approach|attempt|idea|workaround) (?:didn['’]t|did not|doesn['’]t|does not|won['’]t) work"
    r"|\b(?:I['’]m|I['’]ll|I|let me) (?:revert|abandon)(?:ed|ing)?\b.{10,}\b(?:because|since|instead)\b|放弃|行不通"
)
_TENTATIVE = r"(?i)\?|？|\b(?:if|could|might|maybe|would|whether|unless|option|should I|want me)\b|如果|是否"


class Statement(NamedTuple):
    event: Event
    dropped: bool
    text: str


def stated(messages: list[Event]) -> Iterator[Statement]:
    for event in messages:
        prose = re.sub(r"```.*?(?:```|\Z)", "\n\n", event.text[:12_000], flags=re.DOTALL)
        for sentence in sentences.sentences(prose) if re.search(_CUE, prose) else ():
            if size(sentence) >= _SHORTEST and len(sentence) <= _LONGEST and not re.search(_TENTATIVE, sentence):
                dropped = re.search(_DROPS, sentence) is not None
                if dropped or re.search(_CHOOSES, sentence):
                    yield Statement(event, dropped, sentence.lstrip("-* "))


def lines(messages: list[Event], budget: int) -> tuple[list[str], str]:
    found = list({statement.text: statement for statement in stated(messages)}.values())
    entries = [f"  {statement.event.pointer} {quoted(statement.text)}" for statement in found]
    first = len(found) - len(fitting(reversed(entries), budget - 70))
    section = []
    for heading, dropped in (("Decided, in the agent's words", False), ("Tried and dropped", True)):
        under = [entry for entry, item in zip(entries[first:], found[first:], strict=True) if item.dropped == dropped]
        section += [heading, *under] if under else []
    return section, counted(first, "older decision") if first else ""
