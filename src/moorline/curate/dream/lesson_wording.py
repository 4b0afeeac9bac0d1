"""This module gets a model's wording of a line of the brief, which is taken only if the quotes bear
it out.
"""

import json
import re
from collections import Counter

from moorline.files import template
from moorline.recall.injected.brief.line import Line
from moorline.recall.sources import Chat
from moorline.text import likeness, stances
from moorline.text.budget import one_line, quoted

_QUOTES_SHOWN = 5
_QUOTE_BYTES = 400
# What it takes to make a sentence of a remark. Any other new word could name a program.
_JOINING = frozenset(
    map(stances.stem, "always use run prefer project repository user here".split())
)
# Stems do not tell these apart: `make test`, --force, src/a.py, 8421, a pipe.
_LITERAL = re.compile(r"`([^`]+)`|((?<![\w-])--?\w[\w-]*|[\w.~-]*[/_=$|&<>\d][\w/=~-]*)")


def by_model(model: Chat, line: Line, dropped: Counter[str]) -> str:
    """Returns the model's wording, or else the line's own, and then counts why in `dropped`."""
    quotes = [quote.text for quote in line.quotes[:_QUOTES_SHOWN]]
    listed = "\n".join(quoted(quote, _QUOTE_BYTES) for quote in quotes)
    reply = model(template("prompts/word.md"), f"Finding: {quoted(line.statement)}\n\n{listed}")
    try:
        content = json.JSONDecoder().raw_decode(reply, reply.index("{"))[0].get("content")
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, str) or not stances.of(content):
        dropped["wording was missing"] += 1
    elif not _keeps_negations(content, line.statement, quotes):
        dropped["wording changed a negation"] += 1
    elif _adds_to(content, "\n".join([line.statement, *quotes])):
        dropped["wording added to the quotes"] += 1
    else:
        return one_line(content)
    return line.statement


def _keeps_negations(wording: str, statement: str, quotes: list[str]) -> bool:
    worded, stated = set(stances.of(wording)), set(stances.of(statement))
    said = stated.union(*map(stances.of, quotes))
    denied = {term for term in stated if term.startswith(stances.AGAINST)}
    if any(stances.plain(term) not in _JOINING for term in denied - worded):
        return False
    if likeness.statement(statement).denies and not likeness.statement(wording).denies:
        return False
    turned = {term for term in worded - said if stances.opposite(term) in said}
    return all(stances.plain(term) in _JOINING for term in turned)


def _adds_to(wording: str, said: str) -> bool:
    known = _JOINING.union(map(stances.plain, stances.of(said)))
    if any(stances.plain(term) not in known for term in stances.of(wording)):
        return True
    return any((code or token) not in said for code, token in _LITERAL.findall(wording))
