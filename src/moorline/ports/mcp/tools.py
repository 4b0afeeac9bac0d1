"""Each tool: its arguments to the gateway, and the result back as text."""

import importlib
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from moorline import hosts
from moorline.errors import Invalid, MoorlineError
from moorline.gateway import pointers
from moorline.gateway.door import Gate, enter
from moorline.limits import REPLY_BYTES
from moorline.operations.memory import Memory
from moorline.operations.recall import unasked_findings
from moorline.ports import render
from moorline.ports.mcp.arguments import admitted
from moorline.records import Evidence, Note
from moorline.text.budget import clip, fitting, head, size, when

_BODY_BYTES = REPLY_BYTES - 2_600  # leaves room for a heading, a notice and the unasked findings
_FINDINGS_BYTES = 1_630
_LOADED_LATE = (
    "recall.card",
    "recall.project_files",
    "ingest.erasure",
    "models.endpoint",
    "models.program",
)


def prepare() -> None:
    """Load now what a call may need, so that an upgrade under a running server cannot mix two versions."""
    for module in _LOADED_LATE:
        importlib.import_module(f"moorline.{module}")


class Tools:
    def __init__(self) -> None:
        # The revision of each note that this client last saw. engram's mem_update does not say.
        self._seen: dict[str, int] = {}

    def call(
        self, name: str, arguments: dict[str, Any], client: str, meta: Mapping[str, Any]
    ) -> tuple[str, bool]:
        """The reply, and whether it is an error."""
        try:
            with Gate("mcp") as gate, gate.audited(name):
                access = enter(gate, hosts.caller_of(client, meta))
                memory = Memory(access)
                with gate.audited(name, access.audit):
                    checked = admitted(access, name, arguments)
                    if name == "mem_update" and "revision" not in checked:
                        checked["revision"] = self._seen.get(
                            pointers.note(access, checked["id"])[1].uuid
                        )
                    text = str(getattr(self, name)(memory, **checked))
                if memory.recall.gap and name not in ("mem_context", "mem_stats"):
                    text += f"\nHistory is incomplete: {clip(memory.recall.gap, 300)}."
                # Findings are offered once, so they wait for a reply that has room for them.
                if size(text) + _FINDINGS_BYTES <= REPLY_BYTES:
                    with suppress(MoorlineError):  # the call itself has succeeded
                        if findings := unasked_findings(access):
                            about = f"\n\nAbout your last summary. {render.findings(findings, 240)}"
                            text += clip(about, _FINDINGS_BYTES)
                return text, False
        except MoorlineError as error:
            return clip(str(error), 2_000), True

    def _told(self, note: Note) -> str:
        self._seen[note.uuid] = note.revision
        return render.changed(note)

    def mem_context(self, memory: Memory, session_id: str = "") -> str:
        return memory.recall.context(session_id)

    def mem_search(self, memory: Memory, query: str, session_id: str = "", **filters: Any) -> str:
        return _paged(
            render.hits(memory.recall.search(query, session=session_id, **filters)),
            "Narrow the query",
        )

    def mem_get_observation(self, memory: Memory, id: str, offset: int = 0) -> str:
        item = memory.recall.read(id)
        if isinstance(item, Note):
            self._seen[item.uuid] = item.revision
        heading, body = render.whole(item)
        if not 0 <= offset <= len(body):
            raise Invalid(
                f"The offset is outside {item.pointer}", f"Give one from 0 to {len(body)}"
            )
        page = head(body[offset:], _BODY_BYTES)
        end = offset + len(page)
        more = f'\n[{len(body) - end:,} characters more: mem_get_observation(id="{item.pointer}", offset={end})]'
        return f"{clip(heading, 500)}\n{page}{more if end < len(body) else ''}"

    def mem_timeline(self, memory: Memory, observation_id: str, **around: int) -> str:
        return _paged(
            render.timeline(memory.recall.timeline(observation_id, **around)),
            "Ask from the last pointer",
        )

    def mem_resolve(self, memory: Memory, names: list[str]) -> str:
        results = memory.recall.resolve(names)
        text = "\n".join(
            render.resolution(result, 2 if len(results) < 6 else 1) for result in results
        )
        missed = (
            "\nFor a miss, mem_relay scans all history loosely."
            if any(not result.hits for result in results)
            else ""
        )
        return _paged(text, "Ask again for the remaining names") + missed

    def mem_check(self, memory: Memory, text: str | None = None) -> str:
        return _paged(render.findings(memory.recall.check(text)), "Check a shorter text")

    def mem_relay(self, memory: Memory, query: str, tried: list[str] | None = None) -> str:
        return _paged(
            render.relayed(memory.recall.relay(query, tried=tried or ())),
            "Pass a shorter tried-log",
        )

    def mem_save(self, memory: Memory, title: str, content: str, **fields: Any) -> str:
        return self._told(memory.notes.save(title, content, **_with_evidence(fields)))

    def mem_update(
        self, memory: Memory, id: str, action: str = "", revision: int | None = None, **fields: Any
    ) -> str:
        if bool(action) == bool(fields):
            raise Invalid(
                "mem_update takes either fields to change or an action", "Give one of the two"
            )
        if fields:
            return self._told(memory.notes.update(id, revision=revision, **_with_evidence(fields)))
        if action == "retract":
            return self._told(memory.notes.retract(id, revision=revision))
        return self._told(
            memory.notes.verify(id) if action == "verify" else memory.notes.revert(id)
        )

    def mem_pin(self, memory: Memory, id: str) -> str:
        return self._told(memory.notes.pin(id))

    def mem_unpin(self, memory: Memory, id: str) -> str:
        return self._told(memory.notes.unpin(id))

    def mem_stats(self, memory: Memory) -> str:
        sessions = [f"  {render.session(summary)}" for summary in memory.history.sessions(limit=10)]
        return _paged(
            "\n".join(
                [
                    render.stats(memory.history.stats()),
                    *when(sessions, "Newest sessions:"),
                    *sessions,
                ]
            ),
            "",
        )


def _with_evidence(fields: dict[str, Any]) -> dict[str, Any]:
    """A quote may start with its pointer, as the card prints it."""
    if "evidence" not in fields:
        return fields
    pairs = [
        (re.match(r'(h\d+):? +"(.*)"$', quote, re.DOTALL), quote) for quote in fields["evidence"]
    ]
    return {
        **fields,
        "evidence": [Evidence(cited[2], cited[1]) if cited else quote for cited, quote in pairs],
    }


def _paged(text: str, advice: str) -> str:
    """Rule 5. Whole lines up to the cap, and how to get the rest."""
    if size(text) <= _BODY_BYTES:
        return text
    lines = text.split("\n")
    shown = fitting(lines, _BODY_BYTES)
    return "\n".join(
        [*shown, f"[{len(lines) - len(shown)} more lines did not fit in 16 KB. {advice}.]"]
    )
