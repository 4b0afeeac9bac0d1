"""This package builds `moorline view`: one HTML file that needs no server or request."""

import base64
import hashlib
import time
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import jinja2

from moorline.operations.view import (
    AUDIT_ENTRIES,
    CONVERSATION_CHARS,
    MESSAGE_CHARS,
    SESSIONS,
    Entry,
    View,
)
from moorline.ports import render, render_history
from moorline.ports.view.anchors import Anchors
from moorline.text import dates

_HERE = Path(__file__).parent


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
            "CONVERSATION_CHARS": CONVERSATION_CHARS,
            "MESSAGE_CHARS": MESSAGE_CHARS,
            "SESSIONS": SESSIONS,
        },
        local=lambda iso: dates.local(dates.seconds(iso)),
        outcome=render_history.outcome,
        runs=_runs,
        span=render_history.span,
        state=render.state,
    )
    script = (_HERE / "page.js").read_text(encoding="utf-8")
    return environment.get_template("page.html").render(
        view=view,
        made=time.strftime("%Y-%m-%d %H:%M %Z"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _runs(entries: list[Entry]) -> Iterator[tuple[str, list[Entry]]]:
    """Groups neighbours that are shown alike: talk, compactions, or steps folded together."""

    def manner(entry: Entry) -> str:
        if entry.kind in ("compaction", "summary"):
            return "compaction"
        return "talk" if entry.whole else "steps"

    return ((name, list(run)) for name, run in groupby(entries, manner))
