"""Kimi Code. Quirks are as seen in 2.1.0."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from moorline.hosts import jsonl
from moorline.hosts.base import Host, entries, field, folder_from, in_files, inside
from moorline.hosts.events import Place, began_turn, text_of, undo_turns
from moorline.hosts.jsonl import Record
from moorline.records import Cursor, Item, Origin, Transcript
from moorline.text.dates import seconds

if TYPE_CHECKING:
    from moorline.hosts.wiring.steps import Step


class Kimi(Host):
    name = "kimi"
    title = "Kimi Code"
    program = "kimi"
    client = "kimi-code"

    def home(self) -> Path:
        return folder_from("KIMI_CODE_HOME", ".kimi-code")

    def _launched_in(self, session: Path) -> str:
        try:
            return field(json.loads((session / "state.json").read_bytes()), "cwd")
        except (FileNotFoundError, NotADirectoryError, *jsonl.MALFORMED):
            return ""

    def transcripts(self, folders: Sequence[str] | None) -> list[Transcript]:
        files = []
        for workspace in entries(self.home() / "sessions"):  # one for each launch folder
            sessions = entries(workspace.path)
            folder = next(filter(None, (self._launched_in(Path(session.path)) for session in sessions)), "")
            if folder and inside(folder, folders):
                files += [(s.name, s.name, f"{s.path}/agents/main/wire.jsonl") for s in sessions]
        return in_files(self.name, files)

    def children(self, transcript: Transcript) -> list[Transcript]:
        agents = [agent for agent in entries(Path(transcript.path).parent.parent) if agent.name != "main"]
        files = [(name := f"{transcript.session}/{agent.name}", name, f"{agent.path}/wire.jsonl") for agent in agents]
        return in_files(self.name, files) if transcript.path.endswith("/agents/main/wire.jsonl") else []

    def identify(self, path: str) -> list[Transcript]:
        name = Path(path.partition("/agents/")[0]).stem
        ours = any("protocol_version" in record for record in jsonl.head(path, 1))
        return in_files(self.name, [(name, name, path)]) if ours else []

    def origin(self, transcript: Transcript) -> Origin | None:
        folder = self._launched_in(Path(transcript.path.rpartition("/agents/")[0] or transcript.path))
        return Origin(folder, transcript.session.rpartition("/")[0])

    def read(self, transcript: Transcript, cursor: Cursor) -> Iterator[list[Item]]:
        return jsonl.read(transcript.path, cursor, lambda record: _parse(record, transcript.session, cursor))

    def wiring(self, executable: str, plugin: Path) -> "list[Step]":
        from moorline.hosts.wiring.configs import kimi

        return kimi(self.home(), executable)


def _parse(record: Record, session: str, cursor: Cursor) -> Iterator[Item]:
    """Only `context.` records are the conversation. The rest repeat it or keep books."""
    kind, time = record["type"], seconds(record.get("time"))
    # Keyed by time and line, without the session, so that a fork's copy of the file gives the same events.
    place = Place(str(time or session), str(cursor["line"]), time)
    if kind == "context.append_message":
        message = record["message"]
        text, origin = text_of(message["content"]), (message.get("origin") or {}).get("kind")
        if "/" in session and origin not in ("injection", "hook_result"):
            yield place.event(0, "agent", "message", text, action="task")
        elif origin == "user":
            began_turn(cursor, prompt := place.event(0, "user", "message", text))
            yield prompt
    elif kind == "context.append_loop_event":
        event = record["event"]
        if event["type"] == "content.part":
            yield place.event(0, "agent", "message", text_of([event["part"]]))
        elif event["type"] == "tool.call":
            yield place.call(0, event["toolCallId"], event["name"], event.get("args"))
        elif event["type"] == "tool.result":
            text, failed = text_of(event["result"].get("output")), bool(event["result"].get("isError"))
            code = re.search(r"exit code: (\d{1,3})\.$", text[-60:]) if failed else None
            yield place.result(0, event["toolCallId"], text, int(code[1]) if code else int(failed))
    elif kind == "context.apply_compaction":
        yield place.event(0, "host", "compaction", "The context was compacted.")
        yield place.event(1, "host", "summary", text_of(record.get("summary")))
    elif kind == "context.undo":
        yield from undo_turns(cursor, record.get("count", 1))
    elif kind == "context.clear":
        yield from undo_turns(cursor, len(cursor.get("turns", ())))
    elif kind.startswith("context.") and kind != "context.update_token_count":
        yield jsonl.unknown(kind)
