"""This module finds the names that a summary or plan leaves unexplained and history explains."""

import re
import time
from typing import NamedTuple

from moorline.limits import CHECK_SECONDS
from moorline.recall.names.resolve import Resolver
from moorline.recall.sources import Sources
from moorline.records import Event, Resolution, Session
from moorline.text import names, terms
from moorline.text.strength import ASSIGNED, SHAPED

_SELF_EXPLAINING_PARTS = 5
_LIBRARY = (
    r"/(?:node_modules|site-packages|dist-packages|pkg/mod|vendor"
    r"|\.cargo/registry|usr/(?:include|lib))/"
)
_STANDARD = (
    "Array|JSON|Math|Object|Promise|React|String|asyncio|bytes|console|context|document|errors|exec|filepath|fmt|fs"
    "|http|io|json|math|np|os|path|pd|process|re|sort|std|strings|subprocess|sync|sys|time|window"
)
# What follows a name that is being explained: a colon or dash, a gloss in brackets, or a clause
# with it as subject.
_DESCRIBES = (
    r"(?:\([^()\n]{0,120}\))?[`*%]{0,3}(?: and `?[\w()]+`?)?"
    r"(?: (?:function|method|struct|type|helper|class|field|constant"
    r"|hook|component|placeholder)\**(?: in \S+?)?)?"
    r"(?::|：| [-–—→]+>? | \((?![`\d]|lines? )| ?= | (?:to|that"
    r"|which|for|with|is|are|now|was|wrote) "
    r"| (?!as |has |its )[a-z]{3,}s )"
)


class Findings(NamedTuple):
    results: list[Resolution]
    complete: bool  # False if time ran out


def latest_summary(sources: Sources, session: Session) -> Event | None:
    """Returns the summary of the session's last compaction, if it can be read."""
    marks = sources.archive.outline(session.id).of_kind("summary", "compaction")
    return sources.archive.event(marks.ids()[-1]) if marks.ends_with("summary") else None


def check(sources: Sources, text: str, limit: int) -> Findings:
    """Those whose names say least come first."""
    deadline = time.monotonic() + CHECK_SECONDS
    resolver = Resolver(sources)
    findings: list[Resolution] = []
    for name in sorted(
        _names_in(text), key=lambda name: (not names.is_label(name), len(terms.parts(name)))
    ):
        if len(findings) == limit or time.monotonic() > deadline:
            return Findings(findings, complete=len(findings) == limit)
        if _is_the_projects(sources, name) and not _is_explained(name, text):
            hits = resolver.indexed(name)
            if hits and hits[0].kind != "summary":
                findings.append(Resolution(name, (hits[0]._replace(rung="index"),), ("index",)))
    return Findings(findings, complete=True)


def _names_in(text: str) -> list[str]:
    """Code that is shown speaks for itself, and so do files and long names."""
    prose = re.sub(r"```.*?(?:```|\Z)", " ", text, flags=re.DOTALL)
    defined = {found.name for found in names.definitions(text)}
    return [
        name
        for name in names.mentions(prose)
        if not names.is_file(name)
        and name not in defined
        and len(terms.parts(name)) < _SELF_EXPLAINING_PARTS
    ]


def _is_explained(name: str, text: str) -> bool:
    uses = "\n".join(line for line in text.splitlines() if name in line)
    known = (
        rf"\b{name}{_DESCRIBES}|[a-z] \(`?{name}(?:\(\))?`?\)|\b(?:{_STANDARD})(?:\."
        rf"|::){name}\b|\b{name}(?:, \w+)? :="
    )
    return bool(re.search(known, uses)) or (
        names.is_label(name) and names.explains(name, uses) >= 0
    )


def _is_the_projects(sources: Sources, name: str) -> bool:
    """Tells whether this project defines the name, and not a library that the agent read."""
    rows = sources.archive.lookup.explaining(name, 1)
    if not rows:
        return any(
            hit.source == "note" and name in hit.text.partition(":")[0]
            for hit in Resolver(sources).indexed(name)
        )
    event = sources.archive.event(rows[0][0])
    assert event
    if rows[0][1] < (ASSIGNED if names.is_label(name) or name.isupper() else SHAPED):
        return False
    call = sources.archive.event(event.call) if event.call else None
    return not re.search(_LIBRARY, "\n".join([*event.paths, call.text[:2_000] if call else ""]))
