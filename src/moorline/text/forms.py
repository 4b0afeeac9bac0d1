"""This module knows forms of a word that the index's English stemmer cannot connect.

People ask "when did we build" of a history that says "built".
"""

_SHORTEST_INFLECTED = 5
_LONGEST_ENDING = 2
_IRREGULAR = """
    become became, begin began begun, break broke broken, bring brought, build built, buy bought,
    catch caught, child children, choose chose chosen, come came, draw drew drawn,
    drive drove driven, eat ate eaten, fall fell fallen, feel felt, find found, fly flew flown,
    forget forgot forgotten, freeze froze frozen, get got gotten, give gave given, go went gone,
    grow grew grown, hang hung, hear heard, hide hid hidden, hold held, index indices, keep kept,
    know knew known, lead led, leave left, lose lost, make made, mean meant, meet met, pay paid,
    person people, ride rode ridden, rebuild rebuilt, rewrite rewrote rewritten, run ran,
    say said, see saw seen, sell sold, send sent, show shown, sing sang sung, speak spoke spoken,
    spend spent, stand stood, swim swam, take took taken, teach taught, tell told, think thought,
    throw threw thrown, understand understood, win won, write wrote written
"""
_FORMS = {form: group.split() for group in _IRREGULAR.split(",") for form in group.split()}


def of(word: str) -> list[str]:
    return _FORMS.get(word.lower(), [word])


def root(word: str) -> str:
    """Returns the start that a word's other cases and numbers probably share."""
    if not word.isalpha() or len(word) < _SHORTEST_INFLECTED:
        return ""
    return word[: max(len(word) - _LONGEST_ENDING, _SHORTEST_INFLECTED - 1)]
