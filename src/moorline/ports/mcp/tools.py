"""Each tool: its arguments to the gateway, and the result back as text."""

import importlib
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from moorline import hosts
from moorline.errors import Invalid, MoorlineError, Refused
from moorline.gateway import pointers
from moorline.gateway.door import Gate
from moorline.gateway.memory import Memory, open_for
from moorline.limits import REPLY_BYTES
from moorline.ports import render
from moorline.ports.mcp.schemas import TOOLS
from moorline.records import Evidence, Note
from moorline.text.budget import bare, clip, fitting, head, size

_BODY_BYTES = REPLY_BYTES - 2_600  # leaves room for a heading, a notice and the unasked findings
_SCHEMAS = {tool["name"]: tool["inputSchema"] for tool in TOOLS}
_INSTEAD = {
    "mem_delete": 'Retract your own note with mem_update(action="retract"), or ask the user to run `moorline forget`',
    "mem_capture_passive": "Save what matters with mem_save",
    "mem_save_prompt": "Prompts are archived from the transcript already",
    "mem_merge_projects": "Ask the user to run `moorline project link`",
}
_LOADED_LATE = ("recall.card", "recall.project_files", "ingest.erasure", "models.endpoint", "models.program")


def prepare() -> None:
    """Load now what a call may need, so that an upgrade under a running server cannot mix two versions."""
    for module in _LOADED_LATE:
        importlib.import_module(f"moorline.{module}")


class Tools:
    def __init__(self) -> None:
        # The revision of each note that this client last saw. engram's mem_update does not say.
        self._seen: dict[str, int] = {}

    def call(self, name: str, arguments: dict[str, Any], client: str, meta: Mapping[str, Any]) -> tuple[str, bool]:
        """The reply, and whether it is an error."""
        try:
            with Gate("mcp") as gate, gate.audited(name):
                caller = hosts.caller_of(client, meta)
            with open_for("mcp", caller) as memory:
                with gate.audited(name, memory._access.audit):
                    text = self._reply(memory, name, arguments)
                if memory.recall.gap and name not in ("mem_context", "mem_stats"):
                    text += f"\nHistory is incomplete: {clip(memory.recall.gap, 300)}."
                with suppress(MoorlineError):  # the call itself has succeeded
                    if findings := memory.recall._unasked():
                        text += f"\n\nAbout your last summary. {clip(render.findings(findings, 240), 1_600)}"
                return text, False
        except MoorlineError as error:
            return clip(str(error), 2_000), True

    def _reply(self, memory: Memory, name: str, arguments: dict[str, Any]) -> str:
        if name not in _SCHEMAS:
            remedy = _INSTEAD.get(name, f"Use one of {', '.join(_SCHEMAS)}")
            raise Refused("allow-list", f"{bare(name, 60)} is not one of moorline's tools", remedy)
        project = str(arguments.get("project") or "")
        if pointers.project_notes(memory._access, project) is not memory._access.notes and name != "mem_search":
            raise Refused("binding", "Only mem_search takes a granted project", "Read its notes by pointer, as api:n7")
        if name == "mem_save" and "content" not in arguments and "observation" in arguments:
            arguments = {**arguments, "content": arguments["observation"]}
        if arguments.get("scope") == "global":
            arguments = {**arguments, "scope": "personal"}
        return str(getattr(self, name)(memory, **_checked(name, arguments)))

    def _told(self, note: Note) -> str:
        self._seen[note.uuid] = note.revision
        return render.changed(note)

    def mem_context(self, memory: Memory, session_id: str = "") -> str:
        return memory.recall.context(session_id)

    def mem_search(self, memory: Memory, query: str, session_id: str = "", **filters: Any) -> str:
        return _paged(render.hits(memory.recall.search(query, session=session_id, **filters)), "Narrow the query")

    def mem_get_observation(self, memory: Memory, id: str, offset: int = 0) -> str:
        item = memory.recall.read(id)
        if isinstance(item, Note):
            self._seen[item.uuid] = item.revision
        heading, body = render.whole(item)
        if not 0 <= offset <= len(body):
            raise Invalid(f"The offset is outside {item.pointer}", f"Give one from 0 to {len(body)}")
        page = head(body[offset:], _BODY_BYTES)
        end = offset + len(page)
        more = f'\n[{len(body) - end:,} characters more: mem_get_observation(id="{item.pointer}", offset={end})]'
        return f"{clip(heading, 500)}\n{page}{more if end < len(body) else ''}"

    def mem_timeline(self, memory: Memory, observation_id: str, **around: int) -> str:
        return _paged(render.timeline(memory.recall.timeline(observation_id, **around)), "Ask from the last pointer")

    def mem_resolve(self, memory: Memory, names: list[str]) -> str:
        results = memory.recall.resolve(names)
        text = "\n".join(render.resolution(result, 2 if len(results) < 6 else 1) for result in results)
        missed = "\nFor a miss, mem_relay scans all history loosely." * any(not result.hits for result in results)
        return _paged(text, "Ask again for the remaining names") + missed

    def mem_check(self, memory: Memory, text: str | None = None) -> str:
        return _paged(render.findings(memory.recall.check(text)), "Check a shorter text")

    def mem_relay(self, memory: Memory, query: str, tried: list[str] | None = None) -> str:
        return _paged(render.relayed(memory.recall.relay(query, tried=tried or ())), "Pass a shorter tried-log")

    def mem_save(self, memory: Memory, title: str, content: str, **fields: Any) -> str:
        return self._told(memory.notes.save(title, content, **_with_evidence(fields)))

    def mem_update(self, memory: Memory, id: str, action: str = "", revision: int | None = None, **fields: Any) -> str:
        if bool(action) == bool(fields):
            raise Invalid("mem_update takes either fields to change or an action", "Give one of the two")
        if revision is None:
            revision = self._seen.get(pointers.note(memory._access, id)[1].uuid)
        if fields:
            return self._told(memory.notes.update(id, revision=revision, **_with_evidence(fields)))
        if action == "retract":
            return self._told(memory.notes.retract(id, revision=revision))
        return self._told(memory.notes.verify(id) if action == "verify" else memory.notes.revert(id))

    def mem_pin(self, memory: Memory, id: str) -> str:
        return self._told(memory.notes.pin(id))

    def mem_unpin(self, memory: Memory, id: str) -> str:
        return self._told(memory.notes.unpin(id))

    def mem_stats(self, memory: Memory) -> str:
        sessions = [f"  {render.session(summary)}" for summary in memory.history.sessions(limit=10)]
        return _paged(
            "\n".join([render.stats(memory.history.stats()), *["Newest sessions:"] * bool(sessions), *sessions]), ""
        )


def _with_evidence(fields: dict[str, Any]) -> dict[str, Any]:
    """A quote may start with its pointer, as the card prints it."""
    if "evidence" not in fields:
        return fields
    pairs = [(re.match(r'(h\d+):? +"(.*)"$', quote, re.DOTALL), quote) for quote in fields["evidence"]]
    return {**fields, "evidence": [Evidence(cited[2], cited[1]) if cited else quote for cited, quote in pairs]}


def _checked(tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments that the tool declares. Others, such as engram's own, are ignored."""
    schema = _SCHEMAS[tool]
    given = {name: arguments[name] for name in schema["properties"] if arguments.get(name) is not None}
    if missing := [name for name in schema.get("required", ()) if name not in given]:
        raise Invalid(f"{tool} needs {' and '.join(missing)}", "Call it again with that")
    return {name: _coerced(name, value, schema["properties"][name]) for name, value in given.items()}


def _coerced(name: str, value: Any, schema: dict[str, Any]) -> Any:
    """Models write 7 for "7", and "x" for ["x"]; each has one meaning."""
    if schema["type"] == "array":
        return [_coerced(name, item, schema["items"]) for item in (value if isinstance(value, list) else [value])]
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    if type(value) in (str, int, float) and text in schema.get("enum", [text]):
        if schema["type"] == "string":
            return text
        if re.fullmatch(r"-?[0-9]{1,18}", text):
            return int(text)
    raise Invalid(
        f"`{name}` has the wrong form", f"Give {' or '.join(schema.get('enum', ['a plain ' + schema['type']]))}"
    )


def _paged(text: str, advice: str) -> str:
    """Rule 5. Whole lines up to the cap, and how to get the rest."""
    if size(text) <= _BODY_BYTES:
        return text
    lines = text.split("\n")
    shown = fitting(lines, _BODY_BYTES)
    return "\n".join([*shown, f"[{len(lines) - len(shown)} more lines did not fit in 16 KB. {advice}.]"])
