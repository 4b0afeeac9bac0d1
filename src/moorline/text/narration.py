"""Narration is what an agent says that it is about to do, such as "Let me check the tests."."""

import re

_SENTENCE_START = r"(?:^|(?<=[.!?] )|(?<=\n))"
_FILLER = r"(?:(?:now|first|next|then|so|ok),? )?"
_SENTENCE_REST = r"\b.*?(?:[.!](?=\s|$)|\n|$)"
# "Let me" is followed by a step. "I'll" is as often followed by a decision, so it is never cut.
_STEP = r"let me(?! know)"
_INTENTION = r"let.s|i.ll|i need to|i.m (?:now )?\w+ing|now (?:update|add|run|fix|create|check)"
_CUE = re.compile(rf"{_STEP}|{_INTENTION}")
_ANY = re.compile(rf"{_SENTENCE_START}{_FILLER}(?:{_CUE.pattern}){_SENTENCE_REST}")
_STEPS = rf"(?i){_SENTENCE_START}{_FILLER}{_STEP}{_SENTENCE_REST}"


def share(text: str) -> float:
    """Returns how much of the text is narration, from 0 to 1."""
    lower = text.lower()
    if not _CUE.search(lower):  # most passages have none, and this is much the quicker pattern
        return 0
    return sum(map(len, _ANY.findall(lower))) / len(lower)


def without_steps(text: str) -> str:
    """Puts an ellipsis for each sentence that announces a step, unless nothing else is said."""
    rest = re.sub(_STEPS, "… ", text)
    return rest if re.search(r"\w", rest) else text
