"""This module finds the clauses of a user's message that may hold beyond the task at hand."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from moorline.text import holds, pastes, rule_cues, sentences, stances, thoughts
from moorline.text.budget import one_line, size

# What a clause does: it says that it lasts, tells of the surroundings, forbids or prefers, simply
# asks, or states something.
Sort = Literal["lasting", "surroundings", "habit", "absolute", "firm", "request", "statement"]

_TYPED_CHARS = 900  # a longer stretch is a prepared prompt or a paste, whatever its marks
_READ_CHARS = 6_000
_QUOTE_BYTES = 220
_LAYOUT = re.compile(r"(?m)^#{1,4} |\*\*[^*\n]+\*\*|^\s*(?:\d\.|•) (?:High|Medium|Low)\b| — ")
_OUTPUT = re.compile(
    r"\s*(?:[❯$%>[{<~]|--|\w*(?:[Ee]rror|ERROR|fatal|warning)\b.{0,20}:|[\w./-]+: \S)|\s{2,}[^\s*-]"
    r"|.*(?:\S {3,}\S|\w=\S|\\$)"
)
_ENGLISH = re.compile(
    r"(?i)\b(?:the|to|and|you|is|it|this|of|that|can|we|for|with|please|let'?s)\b"
)
_PLACE = re.compile(
    r"(?<![\w/.])(?:\.\./|~/)[\w./-]*\w|(?<![\w/.:])[\w.-]+(?:/[\w.-]+)+\.md\b"
    r"|\b(?:10|172|192)(?:\.\d{1,3}){3}\b(?::\d+)?",
    re.ASCII,
)
_COMMAND = re.compile(r"^/[\w:-]+\s+")
_JOINT = re.compile(
    r"[,;]\s+(?:(?:and|but|then|so|also)\s+)*|\s+-\s+|\s+(?:and then|and|but|then)\s+|[、，；]"
)
_ASSENT = re.compile(
    r"(?i)(?:(?:ok(?:ay)?|yes|yeah|yep|no|nope|sure|right|great|good|thanks|sorry|hm+|well|and|but"
    r"|so|also|now|then|はい|なるほど)(?:[,.!]*\s+|[、。]|[.!]*$)|[-*•]\s+|\d[.)]\s+)*"
)
_CONDITION = re.compile(
    r"(?i)(?:if|when|whenever|before|after|once|unless|until|for|in|on|from now on|wenn|si|если)\b"
    r"|.*(?:は|たら|場合|時|とき|の话|时)$"
)
_CONTRAST = re.compile(r"(?i)(?:not|never|no|instead|rather|nicht|nie|pas|jamais|nunca|não|не)\b")
_POLITE = re.compile(r"(?i)(?:please )?(?:can|could|would|will) (?:you|we)\b")
_ASKS = re.compile(
    r"(?i)(?:what|why|how|where|which|who|is|are|was|were|does|did|has|have you|should (?:i|we)"
    r"|would|could|can|any|do (?:i|we|you))\b|.*(?:[?？]|[ますでん]か。?|吗)$"
)
_STATEMENT_ENDING = "(?:ました|ます|です|ません|でした|ですが|ますが|了)。?$"
_STATES = re.compile(
    r"(?i)(?:i|i'm|im|it|it'?s|this|that|that'?s|there|there'?s|the|a|an|they|these|those|some|my"
    r"|still|seems|looks|since|because|as|which|one|we(?! (?:should|need|must)))\b"
    r"|(?:\S+ ){1,4}(?:is|are|was|were|has|have|seems?|works?|worked|failed|fails)\b"
    rf"|.*{_STATEMENT_ENDING}"
)
_ENDS_AS_A_STATEMENT = re.compile(_STATEMENT_ENDING)
_WISH = re.compile(r"(?i)(?:i'd|i would|i) (?:like|want|prefer|suggest)\b")
# Any verb may follow, but "always fails" and "always the same" report something.
_COMMANDS_ALWAYS = re.compile(r"(?i)(?:please )?always (?!the\b|an?\b|\w+(?:[^s]s|ed|ing)\b)\w+ ")
_FORBIDS = re.compile(r"(?:don'?t|never|no need|no \w+$)\b|\S+, (?:not|never) ")
_BINDS = re.compile(
    r"(?i)\b(?:should|must|better not|stay away|prefer|we (?:always|never)"
    r"|i (?:always want|never want|do not want|don'?t want))"
)
_OPENS_AN_OBJECT = re.compile(
    r"(?:it|a|an|the|your|all|each|every\w*|in|on|off|from|before|\w+ly)\b"
)
# Asking to be told something is a task, however often it is asked.
_ENQUIRES = re.compile(
    r"(?i)(?:can|could) (?:you|we) (?:\w+ )?"
    r"(?:check|explain|help|look|take a look|review|think|tell)\b"
)
_DOUBT = re.compile(
    r"(?i)\b(?:i wonder|not sure|i guess|i thought|what if|might|probably|would be|assum\w+"
    r"|i would (?!like|want|prefer|suggest)\w+"
    r"|(?:don'?t|do not) (?:think|know|understand|see|care|remember))\b"
)


class Direction(NamedTuple):
    quote: str  # with "…" where it leaves out part of its sentence
    terms: tuple[str, ...]
    sort: Sort
    rides_on: frozenset[str]  # the terms of whatever else its message says
    is_typed: bool  # False in a long text, which may have been prepared or pasted


def of(message: str) -> list[Direction]:
    message = _COMMAND.sub("", message[:_READ_CHARS].replace("’", "'"))
    typed = [
        message[part.start : part.end] for part in pastes.parts(message) if part.form == "typed"
    ]
    text = "\n\n".join(typed)
    is_typed = len(text) <= _TYPED_CHARS and not _LAYOUT.search(text)
    is_english = bool(_ENGLISH.search(message)) or (text.isascii() and len(text.split()) <= 2)
    clauses = [one for sentence in _sentences(text) for one in _clauses(sentence, is_english)]
    everything = frozenset(stances.of(message[:_TYPED_CHARS]))
    found = []
    for quote, sort in clauses:
        terms = stances.of(quote)
        if not terms or size(quote) > _QUOTE_BYTES or not _may_stand(quote, terms):
            continue
        if is_typed or sort not in ("request", "statement"):
            rides_on = everything.difference(terms)
            found.append(Direction(quote, tuple(terms), sort, rides_on, is_typed))
    return found


def places(message: str) -> dict[str, str]:
    """Returns each outside folder, document or address that the user names, with its sentence.

    A sentence that may not stand in the brief is left out, and the name stands for it.
    """
    if len(message) > _TYPED_CHARS or _LAYOUT.search(message):
        return {}
    found: dict[str, str] = {}
    for line in _typed_lines(message):
        for sentence in sentences.sentences(line):
            words = one_line(_without_assent(sentence))
            is_unfit = bool(rule_cues.RISKY.search(words) or rule_cues.ONE_OCCASION.search(words))
            is_unfit = is_unfit or holds.is_hold(words) or size(words) > _QUOTE_BYTES
            for place in _PLACE.findall(sentence):
                found.setdefault(place, place if is_unfit else words)
    return found


def _sentences(text: str) -> Iterator[str]:
    for line in _typed_lines(text):
        yield from filter(thoughts.is_prose, sentences.sentences(line))


def _typed_lines(text: str) -> Iterator[str]:
    """Output runs on to the end of its paragraph, and so does a list under "Never do these:".

    An item of such a list would say the opposite by itself.
    """
    is_passed_over = under_a_denial = False
    for line in text.splitlines():
        if not line.strip():
            is_passed_over = False
            continue
        is_item = bool(re.match(r"\s*(?:[-*•]|\d+[.)])\s", line))
        is_passed_over |= bool(_OUTPUT.match(line)) or (is_item and under_a_denial)
        if not is_item:
            under_a_denial = line.rstrip().endswith((":", "：")) and _denies(line)
        if not is_passed_over:
            yield line


def _denies(text: str) -> bool:
    return any(term.startswith(stances.AGAINST) for term in stances.of(f"{text[:-1]} anyhow"))


def _clauses(sentence: str, is_english: bool) -> Iterator[tuple[str, Sort]]:
    """A clause that forbids or explains keeps the rest of its sentence, which may qualify it."""
    sentence = _without_assent(sentence)
    if (
        rule_cues.ONE_OCCASION.search(sentence)
        or holds.is_hold(sentence)
        or "[redacted" in sentence
    ):
        return
    spans = _spans(sentence)
    is_question = bool(_ASKS.match(sentence)) and not _POLITE.search(sentence)
    for place, (start, end) in enumerate(spans):
        clause = _without_assent(sentence[start:end])
        if _DOUBT.search(clause) or (is_question and not rule_cues.SURROUNDINGS.match(clause)):
            continue
        sort = _sort_of(clause, is_english)
        is_a_value = rule_cues.CORRECT_VALUE.search(clause)
        if sort == "firm" and _ENDS_AS_A_STATEMENT.search(sentence) and not is_a_value:
            sort = "statement"
        if sort in ("request", "statement", "habit"):
            yield _quote(sentence, start, end), sort
            continue
        if place and not stances.of(clause):
            start = spans[place - 1][0]
        end = _end_of_thought(sentence, spans[place:], is_english)
        rest = sentence[end:].lstrip(", ")
        if rest.startswith("so ") and not _is_request(_without_assent(rest), is_english):
            end = len(sentence)  # what follows from it is the point
        yield _quote(sentence, start, end), sort
        return


def _end_of_thought(sentence: str, spans: list[tuple[int, int]], is_english: bool) -> int:
    """It runs on until the user turns to another request, or begins to wonder."""
    for (_, end), (start, next_end) in pairwise(spans):
        clause = _without_assent(sentence[start:next_end])
        turns = re.search(r"\b(?:but|so)\b", sentence[end:start]) and not _CONTRAST.match(clause)
        if _DOUBT.search(clause) or (turns and _sort_of(clause, is_english) == "request"):
            return end
    return len(sentence)


def _without_assent(text: str) -> str:
    opening = _ASSENT.match(text)
    return text[opening.end() if opening else 0 :]


def _spans(sentence: str) -> list[tuple[int, int]]:
    """A condition stays with what follows it, and a contrast with what goes before."""
    spans, start = [], 0
    for joint in _JOINT.finditer(sentence):
        before, after = sentence[start : joint.start()], sentence[joint.end() :]
        is_contrast = _CONTRAST.match(after) and len(_JOINT.split(after)[0].split()) <= 3
        is_inside = (
            before.count('"') % 2 or before.count("`") % 2 or "(" in before.rpartition(")")[2]
        )
        is_only_a_condition = _CONDITION.match(before) and not _JOINT.search(before)
        if not (is_contrast or is_inside or is_only_a_condition):
            spans.append((start, joint.start()))
            start = joint.end()
    return [*spans, (start, len(sentence))]


def _quote(sentence: str, start: int, end: int) -> str:
    return one_line("… " * (start > 0) + sentence[start:end] + " …" * (end < len(sentence)))


def _sort_of(clause: str, is_english: bool) -> Sort:
    if rule_cues.LASTING.search(clause):
        return "lasting"
    if rule_cues.SURROUNDINGS.search(clause):
        return "surroundings"
    if rule_cues.CORRECT_VALUE.search(clause):
        return "firm"
    is_request = _is_request(clause, is_english)
    if is_request or _BINDS.search(clause):
        if rule_cues.ABSOLUTE.search(clause):
            return "absolute"
        if rule_cues.HABITUAL.search(clause):
            return "habit"
        if rule_cues.FORBIDS_OR_PREFERS.search(clause):
            return "firm"
    return "request" if is_request else "statement"


def _is_request(clause: str, is_english: bool) -> bool:
    """In other languages, whatever is not plainly a statement or a question is taken for one."""
    if _ENQUIRES.match(clause):
        return False
    if _POLITE.match(clause) or _WISH.match(clause) or _COMMANDS_ALWAYS.match(clause):
        return True
    if not is_english or not clause.replace("…", "").isascii():
        return not _STATES.match(clause) and not _ASKS.match(clause)
    if _CONDITION.match(clause):
        return any(word in rule_cues.VERBS for word in clause.lower().split()[1:])
    opening = re.sub(r"(?i)^(?:(?:please|maybe|always|only|first)\s+)+", "", clause).lower()
    verb, _, rest = opening.partition(" ")
    if verb in rule_cues.NOUNS_TOO:
        return bool(_OPENS_AN_OBJECT.match(rest))
    return verb in rule_cues.VERBS or bool(_FORBIDS.match(opening))


def _may_stand(quote: str, terms: list[str]) -> bool:
    """A clause that asks for something risky may be quoted only if it forbids it."""
    if quote.rstrip(" …").endswith((":", "：")):
        return False
    for risk in rule_cues.RISKY.finditer(quote):
        if any(term in terms for term in stances.of(risk[0])[:1]):
            return False
    return True
