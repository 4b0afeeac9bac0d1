"""This module finds a hold, such as "don't change anything yet", and what may release it."""

import re
from collections.abc import Sequence

_HOLD = (
    r"\b(?:(?:not|no|never|don['’]?t|nothing)\b[^.!?]{0,80}"
    r"\b(?:yet|for now|right now|for the moment|until|till|before (?:i|we))"
    r"|(?:for now|until i)\b[^.!?]{0,40}\b(?:not|no|don['’]?t|only|just)"
    r"|(?:do not|don['’]?t) (?:\w+ (?:anything|any (?:code|changes|edits|files))|implement|start)"
    r"|no (?:code|changes|edits)|(?:just|only) (?:plan|investigate|discuss|propose)"
    r"|hold (?:off|on)|wait (?:for (?:me|my)|until|till|with|before)"
    r"|before you (?:start|code|implement|write|change|make|edit)"
    r"|todavía|aún no|por ahora|ainda não|por enquanto|pas encore|pour l['’]instant"
    r"|noch nichts?|noch keine?|erst ?mal nichts?|non ancora|per ora)\b"
)
_HOLD_IN_OTHER_SCRIPTS = "先不 先别 暂时不 暂时别 暂不 まだ 아직 пока_не пока_ничего".split()
_GO_AHEAD = (
    r"\b(?:go ahead|go for it|go on|carry on|proceed|do it|do that|ship it|implement|apply"
    r"|approved?|lgtm|green light|you (?:can|may)|feel free|start"
    r"|adelante|hazlo|pode|vas-y|allez-y|leg los|mach|vai)\b|^\W*go\W*$"
    r"|开始|可以|改吧|執行|执行|進めて|どうぞ|진행|давай|можно"
)
_FORBIDDEN_ACT = r"(?:not|n['’]?t|no|off(?: on)?) (\w{3,}?)(?:e|ing|s)?\b"
_READ_CHARS = 300  # leave to go on is given at the start of a message


def is_hold(text: str) -> bool:
    """Tells whether the text asks the agent to wait."""
    text = text.lower()
    if not text.isascii() and any(cue in text.replace(" ", "_") for cue in _HOLD_IN_OTHER_SCRIPTS):
        return True
    return re.search(_HOLD, text) is not None


def releases(hold: str, later: Sequence[str]) -> list[int]:
    """Returns the places in `later`, the user's words since, of those that may release the hold.

    They are the next words, whatever they say; the first that give leave; and the first that
    name what was held. They are shown beside the hold, and the reader judges.
    """
    acts = re.findall(_FORBIDDEN_ACT, hold.lower())
    signs = ["", _GO_AHEAD, *(rf"\b{act}" for act in acts[:1])]
    places = set()
    for sign in signs:
        for place, text in enumerate(later):
            opening = text[:_READ_CHARS].lower()
            if re.search(sign, opening) and not is_hold(opening):
                places.add(place)
                break
    return sorted(places)
