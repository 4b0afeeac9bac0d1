"""This package builds `moorline view`: one HTML file that needs no server or request."""

import base64
import hashlib
import re
import time
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import groupby
from pathlib import Path

import jinja2

from moorline.operations.view import (
    AUDIT_ENTRIES,
    MESSAGE_CHARS,
    SESSIONS,
    Entry,
    View,
)
from moorline.ports import render, render_history
from moorline.ports.view.anchors import Anchors

_HERE = Path(__file__).parent
_FINGERPRINT = r" \([0-9a-f]+\)$"  # as in a wiki page's "its notes change (9f2c41d07b3e)"


def page(view: View) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        anchors=Anchors(view),
        limits={
            "AUDIT_ENTRIES": AUDIT_ENTRIES,
            "MESSAGE_CHARS": MESSAGE_CHARS,
            "SESSIONS": SESSIONS,
        },
        days=_days,
        local=render_history.local,
        outcome=render_history.outcome,
        runs=_runs,
        span=render_history.span,
        state=render.state,
        without_fingerprint=lambda text: re.sub(_FINGERPRINT, "", text),
    )
    script = (_HERE / "page.js").read_text(encoding="utf-8")
    return environment.get_template("page.html").render(
        view=view,
        made=time.strftime("%Y-%m-%d %H:%M %Z"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _days(started: str, updated: str) -> list[str]:
    """Returns every day of a session on the user's clock, for the filter to find it by."""
    ends = [render_history.local(moment)[:10] for moment in (started, updated)]
    if not all(ends):
        return list(filter(None, ends))
    first, last = map(date.fromisoformat, ends)
    return [str(first + timedelta(days)) for days in range((last - first).days + 1)]


def _runs(entries: list[Entry]) -> Iterator[tuple[str, list[Entry]]]:
    """Groups neighbours that are shown alike: talk, compactions, or steps folded together."""

    def manner(entry: Entry) -> str:
        if entry.kind in ("compaction", "summary"):
            return "compaction"
        return "talk" if entry.whole else "steps"

    return ((name, list(run)) for name, run in groupby(entries, manner))
