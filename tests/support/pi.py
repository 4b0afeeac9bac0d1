"""A small transcript in the shape that pi writes."""

import re
import uuid

from tests.support.transcripts import Lines


class Pi(Lines):
    """Setting `leaf` to an earlier entry's id starts a branch there. Format 1 has no ids."""

    host = "pi"
    leaf = None

    def __init__(self, world, version=3, folder=None, **options):
        super().__init__(world, **options)
        self.version, self._folder = version, folder
        header = {"type": "session", "id": self.id, "timestamp": self._now(), "cwd": self.cwd}
        self._append(header | ({"version": version} if version > 1 else {}))

    @property
    def path(self):
        name = re.sub(r"[/\\:]", "-", self.cwd.removeprefix("/"))
        folder = self._folder or self.world.home / f".pi/agent/sessions/--{name}--"
        return folder / f"2026-01-05T09-00-00-000Z_{self.id}.jsonl"

    def add(self, type, **fields):
        record = {"type": type, "timestamp": self._now(), **fields}
        if self.version > 1:
            record |= {"id": uuid.uuid4().hex[:8], "parentId": self.leaf}
            self.leaf = record["id"]
        return self._append(record)

    def message(self, role, **fields):
        sent = int(self._seconds() * 1000)
        return self.add("message", message={"role": role, "timestamp": sent, **fields})

    def user(self, text):
        return self.message("user", content=[{"type": "text", "text": text}])

    def agent(self, text, **more):
        content = [{"type": "thinking", "thinking": "musing"}, {"type": "text", "text": text}]
        return self.message("assistant", content=content, **more)

    def tool(self, name, arguments, output="", failed=False):
        id = f"call_{uuid.uuid4().hex[:8]}"
        call = {"type": "toolCall", "id": id, "name": name, "arguments": arguments}
        self.message("assistant", content=[call], stopReason="toolUse")
        content = [{"type": "text", "text": output}]
        return self.message("toolResult", toolCallId=id, content=content, isError=failed)

    def run(self, command, output="", status=0):
        if status:
            output += f"\n\nCommand exited with code {status}"
        return self.tool("bash", {"command": command}, output, bool(status))

    def compact(self, summary="Work goes on.", **kept):
        return self.add("compaction", summary=summary, tokensBefore=99_000, **kept)
