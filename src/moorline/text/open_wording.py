"""This module finds the sentences of a message that leave something open.

A wrong line is worse than none, so each cue is a phrase that seldom means anything else.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from moorline.text.sentences import sentences

Cue = Literal["offered", "asked", "promised", "deferred", "unticked", "unfixed"]

# "Want me to open a PR?" and "If you like, I can add a flag."
_OFFER = (
    r"\b(?:want|like) me to\b|(?:^|[,—–] ?|\bor )(?:shall|should) (?:i|we)\b.*\?"
    r"|\bif you(?:'d| would)? (?:want|like|prefer|agree)\b.*\b(?:i can|i could|i'll|i'd|next step)"
    r"|\bi (?:can|could)\b.*\bif you(?:'d| would)? (?:want|like|prefer)|\bsay the word\b"
    r"|\bhappy to \w+|\bready to [\w ]{1,30} when"
    r"|\b(?:commit|push|merge)\b.*\bwhen (?:you're )?ready"
    r"|(?:必要なら|必要であれば|よければ|よろしければ).*ます|ましょうか|如果你?(?:需要|愿意).*我可以"
)
# "I'll remove the shim once CI is green."
_PROMISE = (
    r"\b(?:i|we)(?:'ll| will)\b.*\b(?:later|afterwards?|after|once|next|tomorrow|as soon as)\b"
    r"|^(?:next|once|after)\b.*\bi(?:'ll| will)\b"
)
_DONE = "(?:run|done|confirmed|tested|implemented|fixed|wired|addressed|committed|pushed)"
# "I have not run it against a real remote" and "That is best left for a follow-up."
_DEFERRAL = (
    r"\b(?:in|as|for|worth|needs?) an? (?:\w+ )?(?:follow-?up|separate (?:pr|change))\b"
    r"|\b(?:left|leave|leaving|saved?|parked)\b.*\bfor (?:later|now|tomorrow|another)"
    r"|\b(?:i|we)(?:'ve| have)? (?:deferred|postponed)\b|^(?:todo|deferred|follow-up):"
    r"|^(?:remaining|still to do|left to do|not done|open question)\b[^:]{0,30}: \S"
    r"|\b(?:i|we) (?:have not|haven't|did not|didn't|could not|couldn't|wasn't able to) (?:yet )?"
    r"(?:(?:re-?)?run|test|verif|confirm|commit|push|implement|fix|get to|wire)"
    r"|\b(?:i|we) (?:have not|haven't|did not|didn't)\b.*\byet\b"
    r"|\bnot (?:yet )?(?:been )?(?:tested|verified)\b(?! by)|\bcould not complete\b"
    rf"|\bnot yet (?:been )?{_DONE}"
    rf"|(?:\bnot|n't) (?:been )?{_DONE}\b.*\byet\b(?! (?:for|to)\b)"
    r"|^(?:now|please) (?:re-?try|re-?run|try (?:it )?again)\b"
    r"|\bstill (?:to do|to be|open|pending|outstanding|unfixed)\b|^次のステップ[:：]"
    r"|\bstill needs? (?:to be|\w+ing|(?:an? )?(?:test|review|doc|migration|fix))"
    r"|\bremains? (?:to be|open|unfixed|untested|unresolved)|\bawaiting (?:commit|review|your)"
    r"|\b(?:one|only|main|biggest) remaining (?:gap|issue|step|task|item|work|failure|problem)"
    r"|^(?:the )?next (?:\w+ )?step(?: is| would be|:)|\bthe next (?:\w+ )?step (?:is|would be)\b"
    r"|\byou(?:'ll| will) (?:still |also )?need to (?:re-?)?(?:run|add|set|start|create|deploy)"
    r"|未(?:実施|実行|対応|確認|検証|実装|コミット)"
    r"|(?:実行|確認|検証|コミット)は?(?:まだ)?(?:して|できて)いません"
    r"|尚未|还没有?(?:测试|验证|实现|提交)"
)
# "We can add more back ends later" and "Remind me to rotate the key."
_USERS_DEFERRAL = (
    r"\b(?:we|i|let's|lets)(?:'ll| will| can| should)? (?:\w+ )?"
    r"(?:do|add|fix|test|handle|revisit|tackle|address|deal|look|come back|clean|leave)\b"
    r"[^,;?]*\b(?:later|tomorrow|next week|another (?:day|time|session|pr)|a follow-?up)\b"
    r"|\b(?:leave|save|park)\b.*\bfor (?:later|tomorrow)|\bremind me to\b|^todo:"
    r"|(?:後|あと)で(?:や|対応)"
)
# A heading or a lead-in whose items are all open, such as "Still to do:".
_LEAD_IN = (
    r"(?:(?:recommended|suggested|possible|intentionally|deliberately|the|my|one|two|three) )?"
    r"(?:next steps?|next up|to-?dos?|follow-?ups?(?: work| items)?"
    r"|open (?:questions?|items|issues)"
    r"|remaining(?: work| items| tasks| steps| issues| gaps)?|deferred(?: items)?|outstanding"
    r"|still (?:to do|open|missing|needed|pending)|left to do|not (?:yet )?(?:done|fixed|addressed)"
    r"|what(?:'s| is) (?:left|next|still \w+)|what remains|must fix|should fix|action items"
    r"|残(?:課題|作業|タスク)|次のステップ(?:候補)?|待办|下一步)"
    r"(?: \(.*\)| (?:for|before|after) .{1,40})?"
)
# A review gives each finding a rank, as in "High: the lock is never released."
_FINDING = r"\W*(?:critical|blocker|high|medium|major|p[012])(?: severity)?(?:[:\]]| [-—–] )"
_MENDED = r"(?i)\b(?:fixed|addressed|resolved|committed|pushed)\b"
_OPENING_CHARS = 400  # where a report says that it has mended what it goes on to list
# These close a reply out of politeness, and wait for nothing.
_COURTESY = (
    r"anything else|something else|what(?: would| do) you (?:like|want)|what's next|how can i help"
    r"|make sense|sound good|any (?:other |more )?questions|\b(?:explain|elaborate|walk you)"
    r"|\bno(?:thing)? (?:\w+ )?(?:remains?|still|follow-?up)|\bnone\b\W*$"
)
_ITEM = r"(\s*)(?:[-*+•]|\d+[.)])\s+(.*)"
_LINK = r"\[([^\]\n]+)\]\([^)\n]+\)"
_CODE = r"(?ms)^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)"
_SPEECH = r'`[^`]*`|"[^"]*"|“[^”]*”'
# "Want me to fix it?" says nothing without the sentence before it.
_LEANS_BACK = r"\b(?:it|that|this|these|those|them|either|both|one)\b|^worth\b|^[ -~]{0,15}\?$"
_LEANING_CHARS = 90
_LINE_CHARS = 1_500  # a longer line is a dump, and would make the patterns slow
_MOST_ITEMS = 5  # of one list; a longer one is a backlog, which its pointer opens


class Remark(NamedTuple):
    cue: Cue
    text: str  # with its lead-in, or the sentence that it leans on
    core: str  # the sentence or item alone


def lines(message: str) -> list[str]:
    """Returns the lines of prose, without code, tables, quotations or emphasis."""
    prose = re.sub(_LINK, r"\1", re.sub(_CODE, "", message)).replace("**", "")
    return [
        line.rstrip()
        for line in prose.splitlines()
        if re.search(r"\w", line) and line.lstrip()[0] not in "|>" and len(line) <= _LINE_CHARS
    ]


def in_report(message: str) -> Iterator[Remark]:
    """Yields what is left open by the message with which an agent ends its turn."""
    prose = lines(message)
    lead_in, listed, previous = "", 0, ""
    is_mended = re.search(_MENDED, message[:_OPENING_CHARS])
    for place, line in enumerate(prose):
        item = re.match(_ITEM, line)
        words = item[2] if item else line.strip("# ")
        if not item and re.fullmatch(_LEAD_IN, _plain(words).strip(":：▶ ")):
            lead_in, listed = words.strip(":：▶ "), 0
            continue
        if item and words.startswith("[ ] "):
            yield Remark("unticked", words[4:], words[4:])
        elif item and not is_mended and re.match(_FINDING, words.lower()):
            yield Remark("unfixed", words, words)
        elif lead_in and (item or not listed) and not line.startswith("#"):
            is_nested = item and item[1] and listed
            if not is_nested and listed < _MOST_ITEMS and not re.search(_COURTESY, _plain(words)):
                yield Remark("deferred", f"{lead_in}: {words}", words)
            listed += not is_nested
        else:
            lead_in = ""
            introduces = line.startswith("#") or words.endswith((":", "："))
            following = _items(prose[place + 1 :]) if introduces else ""
            yield from _in_line(words, previous, following, is_last=place == len(prose) - 1)
        previous = words


def _in_line(line: str, previous: str, following: str, *, is_last: bool) -> Iterator[Remark]:
    """Yields at most one remark, since a line's cues are nearly always about the same thing."""
    said = ["".join(sentences(previous)[-1:]), *sentences(line)]
    cues = {at: cue for at in range(1, len(said)) if (cue := _cue(said[at], is_last=is_last))}
    if not cues:
        return
    first, last = min(cues), max(cues)
    core = said[first]
    if len(core) < _LEANING_CHARS and re.search(_LEANS_BACK, _plain(core)):
        first -= 1
    text = " ".join(said[first : last + 1])
    if following and last == len(said) - 1:
        text = f"{text.rstrip(':：')}: {following}"
    yield Remark(cues[last], text.strip(), core)


def _items(following: list[str]) -> str:
    items = []
    for line in following[:_MOST_ITEMS]:
        if not (item := re.match(_ITEM, line)):
            break
        items.append(item[2])
    return "; ".join(items)


def _cue(sentence: str, *, is_last: bool) -> Cue | None:
    plain = _plain(sentence)
    if re.search(_COURTESY, plain):
        return None
    if re.search(_OFFER, plain):
        return "offered"
    if is_last and plain.endswith(("?", "？")):
        return "asked"
    if re.search(_PROMISE, re.sub(r"\(.*?\)", "", plain)):
        return "promised"
    return "deferred" if re.search(_DEFERRAL, plain) else None


def in_request(message: str) -> Iterator[Remark]:
    """Yields what the user puts off."""
    for line in lines(message):
        for sentence in sentences(line):
            if re.search(_USERS_DEFERRAL, _plain(sentence)):
                yield Remark("deferred", sentence, sentence)


def _plain(sentence: str) -> str:
    """Words that are quoted, or are code, give no cue."""
    return re.sub(_SPEECH, "x", sentence).lower().replace("’", "'")
