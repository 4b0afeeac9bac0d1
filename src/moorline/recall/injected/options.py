"""These records hold the policy's choices for injected text, and the parts of a card."""

from enum import Enum
from typing import NamedTuple

from moorline.limits import CARD_BYTES


class Wording(NamedTuple):
    instructions: str = ""  # the user's own addition to the policy text
    compact_instructions: bool = True
    card_bytes: int = CARD_BYTES


class Part(Enum):
    """One hook's text is too small for a whole card, so two hooks carry a part each."""

    FIRST = "first"
    SECOND = "second"
    EARLY = "early"  # the first, where the host writes its summary only after that is delivered
    LATE = "late"  # the second there, which has waited for the summary
    ONLY = "only"  # the best card that fits one hook
    WHOLE = "whole"  # both parts in one reply of a tool
