"""`moorline view`: one HTML file that needs no server and makes no request."""

import base64
import hashlib
from pathlib import Path

import jinja2

from moorline.operations.memory import Memory
from moorline.operations.viewing import open_view
from moorline.ports import render
from moorline.text import dates

SESSIONS, COMPACTIONS, AUDIT_ENTRIES = 200, 50, 300
_HERE = Path(__file__).parent


def page(memory: Memory) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    sessions = memory.history.sessions(limit=SESSIONS)
    times = [
        time
        for session in sessions
        for time in map(dates.seconds, (session.started, session.updated))
        if time
    ]
    start, end = min(times, default=0), max(times, default=0)
    notes = memory.notes.list(inactive=True)
    earlier = open_view(memory, notes)
    script = (_HERE / "page.js").read_text(encoding="utf-8")
    return environment.get_template("page.html").render(
        stats=memory.history.stats(),
        made=dates.now(),
        sessions=sessions,
        period=(dates.iso(start), dates.iso(end)),
        along=lambda time: round(
            100 * max(dates.seconds(time) - start, 0) / max(end - start, 1), 2
        ),
        compactions=memory.history.replay(limit=COMPACTIONS)[::-1],
        notes=[note for note in notes if note.type != "page"],
        pages=[note for note in notes if note.type == "page" and note.status == "active"],
        revisions=lambda note: earlier[note.pointer],
        state=render.state,
        draft=memory.dreams.pending(),
        audit=memory.history.audit(limit=AUDIT_ENTRIES)[::-1],
        limits=(SESSIONS, COMPACTIONS, AUDIT_ENTRIES),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
