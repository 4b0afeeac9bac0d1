"""Decisions and abandoned approaches, only where the agent stated them outright."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from moorline.records import Event
from moorline.text import sentences
from moorline.text.budget import counted, fitting, quoted, size

_SHORTEST, _LONGEST = 30, 260
_CUE = (
    r"(?i)instead|rather than|because|since|decid|decision|chos|go(?:ing)? with|opted"
    r"|work|switch|standardi|back|revert|abandon|keep|kept|leav|left| is[ :]"
    r"|决定|改用|放弃|行不通"
    r"|\b(?:I['’]m backing out|let me revert my) .{10,} and "
)
_SPEAKS = r"\b(?:I['’]m going to|I['’]ll|I will|I['’]m|I am|we['’]ll|let me|let['’]s) (?:\w+ly |just |also |now )?+"
# What the agent will look at or run next is narration, and so is a contrast with no real alternative.
_NARRATES = (
    rf"(?i){_SPEAKS}(?:check|read|run|rerun|look|wait|watch|send|verif|validat|inspect|review|search|tr[ya]|test|ask"
    r"|poll|grep|grab|get|(?:re)?open|see|pull|go(?!(?:ing)? with)|tak|tackl|do|giv|show|trac|re-?check|start|continu"
    r"|pick|locat|map|us(?:e|ing) the (?:next|time)|mov(?:e|ing) (?:on|to)|keep (?:mov|go|work))"
    r"|(?:instead of|rather than) (?:guess|assum|just\b|leav|stop|wait|being\b)"
)
_CONTRAST = r"(?:(?! so )[^;(]){3,200}\b(?:instead(?!:)|rather than)\b"  # after "so" it is a purpose, not a choice
_CHOOSES = (
    rf"(?i){_SPEAKS}\w+ {_CONTRAST}"
    rf"|(?:\bI(?:['’]ve)?|^\W*) ?(?:also )?(?:used|kept|made|left|went|switched|changed|moved|replaced) {_CONTRAST}"
    r"|\bI(?:['’]m|['’]ll| am| will)? (?:keep|leav|kept|left)(?:e|ing)? (?!\w+ing\b|an eye|this pass|it as)"
    r".{3,120}(?::|\b(?:for now|out of|because|since|unchanged|alone|as is)\b).*[^:]$"
    r"|\b(?:the|a) (?:\w+ )?(?:fix|approach|solution) (?:here )?is "
    r"(?:to |(?:simple|straightforward)[\w ]{0,20}(?::| - | — ) ?).{25,}[^:]$"
    rf"|{_SPEAKS}(?:switch|remov|replac|chang|mov|drop|skip|back|tighten|mak)\w* [^;]{{10,200}} (?:because|since) "
    r"|\bthe (?:right|best|clean(?:est|er)?|saf(?:est|er)|simplest) (?:move|way"
    r"|thing|option|choice)[\w ]{0,40} is to .*[^:]$"
    r"|\bI(?:['’]m| am) (?:switching .{0,60}\bto|standardi[sz]ing on) .{20,}"
    r"|\b(?:I|we)(?:['’]ve| have)? (?:decided|chose|opted|deliberately|intentionally)\b"
    r"|\b(?:I|we)(?:['’]m|['’]re|['’]ll) (?:going|go) with\b"
    r"|^\W{0,4}Decision\W{0,3}:|决定(?:用|使用|采用|改)|改用"
)
_DROPS = (
    r"(?i)\b(?:won['’]t|will not|can['’]t|cannot) work\b.{0,60}(?:because|since|:|—| - )"
    r"|\b(?:approach|attempt|idea|workaround) (?:didn['’]t|did not|doesn['’]t|does not|won['’]t) work"
    r"|\b(?:I['’]m|I['’]ll|I|let me) (?:revert|abandon)(?:ed|ing)?\b.{10,}\b(?:because|since|instead)\b|放弃|行不通"
    r"|\b(?:I['’]m backing out|let me revert my) .{10,} and "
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
                if dropped or (re.search(_CHOOSES, sentence) and not re.search(_NARRATES, sentence)):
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
