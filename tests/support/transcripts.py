"""Small transcripts in the shapes that the hosts write.

Each builder has `user`, `agent`, `run`, `compact`, `save`.
"""

import itertools
import json
import re
import sqlite3
import time
import uuid
from contextlib import closing
from datetime import UTC, datetime

_clock = itertools.count()
_START = time.time() - 3600


class Lines:
    def __init__(self, world, id=None, cwd=None, start=_START):
        self.world, self.id, self.cwd = world, id or str(uuid.uuid4()), str(cwd or world.project)
        self.records, self._start = [], start

    def _seconds(self):
        return self._start + next(_clock) / 1000

    def _now(self):
        return (
            datetime.fromtimestamp(self._seconds(), UTC)
            .isoformat(timespec="milliseconds")
            .replace("+00:00", "Z")
        )

    def _append(self, record):
        self.records.append(record)
        return self

    def bytes(self):
        return "".join(json.dumps(record) + "\n" for record in self.records).encode()

    def save(self):
        self.world.write(self.path, self.bytes())
        return self


class Claude(Lines):
    host = "claude-code"
    leaf = None

    @property
    def path(self):
        return (
            self.world.home
            / ".claude/projects"
            / re.sub(r"[^A-Za-z0-9]", "-", self.cwd)
            / f"{self.id}.jsonl"
        )

    def add(self, type, content=None, **more):
        record = {
            "type": type,
            "uuid": str(uuid.uuid4()),
            "parentUuid": self.leaf,
            "sessionId": self.id,
        }
        record |= {"timestamp": self._now(), "cwd": self.cwd, "isSidechain": False}
        if content is not None:
            record["message"] = {"role": type, "content": content}
        self.leaf = record["uuid"]
        return self._append(record | more)

    def user(self, text, **more):
        return self.add("user", text, **more)

    def agent(self, text):
        return self.add("assistant", [{"type": "text", "text": text}])

    def tool(self, name, arguments, output="", *, error=False, **more):
        call = f"toolu_{uuid.uuid4().hex[:12]}"
        self.add("assistant", [{"type": "tool_use", "id": call, "name": name, "input": arguments}])
        return self.add(
            "user",
            [{"type": "tool_result", "tool_use_id": call, "content": output, "is_error": error}],
            **more,
        )

    def run(self, command, output="", status=0):
        return self.tool(
            "Bash",
            {"command": command},
            f"Exit code {status}\n{output}" if status else output,
            error=bool(status),
        )

    def read(self, path, content):
        numbered = "\n".join(
            f"{number:6}\t{line}" for number, line in enumerate(content.splitlines(), 1)
        )
        return self.tool("Read", {"file_path": f"{self.cwd}/{path}"}, numbered)

    def create(self, path, content):
        return self.tool(
            "Write", {"file_path": f"{self.cwd}/{path}", "content": content}, "File created."
        )

    def edit(self, path, old, new):
        return self.tool(
            "Edit",
            {"file_path": f"{self.cwd}/{path}", "old_string": old, "new_string": new},
            "Updated.",
        )

    def compact(self, summary="Work goes on."):
        self.add("system", subtype="compact_boundary", parentUuid=None, logicalParentUuid=self.leaf)
        return self.add("user", summary, isCompactSummary=True)

    def move(self, folder):
        """What `/cd` does."""
        self.path.unlink(missing_ok=True)
        self.cwd = str(folder)
        return self._append({"type": "relocated", "sessionId": self.id, "relocatedCwd": self.cwd})

    def fork(self, start=0):
        fork = Claude(self.world, cwd=self.cwd)
        fork.records, fork.leaf = (
            [{**record, "sessionId": fork.id} for record in self.records[start:]],
            self.leaf,
        )
        return fork

    def subagent(self, agent_id):
        return Subagent(self, agent_id)


class Subagent(Claude):
    def __init__(self, parent, agent_id):
        super().__init__(parent.world, parent.id, parent.cwd)
        self._parent, self._agent_id = parent, agent_id

    @property
    def path(self):
        return self._parent.path.with_suffix("") / "subagents" / f"agent-{self._agent_id}.jsonl"

    def add(self, type, content=None, **more):
        return super().add(type, content, isSidechain=True, agentId=self._agent_id, **more)


class Codex(Lines):
    """`mode` is "paginated", the current format, or "legacy"."""

    host = "codex"

    def __init__(
        self, world, id=None, cwd=None, mode="paginated", file_id=None, first_ordinal=0, **meta
    ):
        super().__init__(
            world, id or f"01a2{next(_clock):04x}-0000-7000-8000-{uuid.uuid4().hex[:12]}", cwd
        )
        self.mode, self.file_id, self._first = mode, file_id, first_ordinal
        self.add(
            "session_meta", id=self.id, cwd=self.cwd, history_mode=mode, **{"source": "cli", **meta}
        )

    @property
    def path(self):
        suffix = f"_{self.file_id}" if self.file_id else ""
        name = f"rollout-2026-01-01T00-00-00-{self.id}{suffix}.jsonl"
        return self.world.home / ".codex/sessions/2026/01/01" / name

    @property
    def ordinal(self):
        return self._first + len(self.records)

    def add(self, kind, **payload):
        ordinal = {"ordinal": self.ordinal} if self.mode == "paginated" else {}
        return self._append({"timestamp": self._now(), **ordinal, "type": kind, "payload": payload})

    def item(self, type, **fields):
        item = {"type": type, "id": f"item_{next(_clock)}", **fields}
        return (
            self.add("event_msg", type="item_completed", item=item)
            if self.mode == "paginated"
            else self
        )

    def message(self, role, text):
        return self.add(
            "response_item",
            type="message",
            role=role,
            content=[{"type": "input_text", "text": text}],
        )

    def user(self, text):
        self.add("event_msg", type="task_started", turn_id=f"01a2{next(_clock):04x}").message(
            "user", text
        )
        if self.mode == "legacy":
            return self.add("event_msg", type="user_message", message=text)
        return self.item("UserMessage", content=[{"type": "text", "text": text}])

    def agent(self, text):
        if self.mode == "legacy":
            self.add("event_msg", type="agent_message", message=text)
        return self.item("AgentMessage", content=[{"type": "Text", "text": text}]).message(
            "assistant", text
        )

    def call(self, name, arguments, output, between=lambda call: None, **more):
        call = f"call_{next(_clock)}"
        if isinstance(arguments, str):
            self.add(
                "response_item", type="custom_tool_call", call_id=call, name=name, input=arguments
            )
        else:
            self.add(
                "response_item",
                type="function_call",
                call_id=call,
                name=name,
                arguments=json.dumps(arguments),
                **more,
            )
        between(call)
        return self.add("response_item", type="function_call_output", call_id=call, output=output)

    def ran(self, id, command, output, status):
        return self.item(
            "CommandExecution",
            id=id,
            command=["/bin/bash", "-lc", command],
            aggregated_output=output,
            exit_code=status,
        )

    def run(self, command, output="", status=0):
        printed = f"Chunk ID: 1\nProcess exited with code {status}\nOutput:\n{output}"
        return self.call(
            "exec_command",
            {"cmd": command},
            printed,
            lambda call: self.ran(call, command, output, status),
        )

    def script(self, command, output="", status=0, *, leaves_item=True):
        """The same in code mode."""
        printed = [
            {"text": "Script completed\nOutput:\n"},
            {"text": json.dumps({"exit_code": status, "output": output})},
        ]
        source = f"text(await tools.exec_command({json.dumps({'cmd': command})}))"
        return self.call(
            "exec",
            source,
            printed,
            lambda call: leaves_item and self.ran(f"exec-{call}", command, output, status),
        )

    def compact(self, summary="", kept=()):
        history = [
            {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}
            for text in kept
        ]
        return self.add(
            "compacted",
            message=summary and f"Another model wrote this.\n{summary}",
            replacement_history=history,
        )

    def branch(self, end, *, revert):
        base = {"thread_id": self.file_id or self.id, "end_ordinal_exclusive": end}
        same = (
            {"id": self.id, "file_id": f"01a2{next(_clock):04x}-1111-7000-8000-000000000000"}
            if revert
            else {}
        )
        return Codex(self.world, cwd=self.cwd, first_ordinal=end, history_base=base, **same)


class Gemini(Lines):
    host = "gemini"

    def __init__(self, world, **options):
        super().__init__(world, **options)
        self._append({"sessionId": self.id, "projectHash": "0" * 64, "kind": "main"})
        world.write(".gemini/tmp/shop/.project_root", self.cwd)

    @property
    def path(self):
        return (
            self.world.home / f".gemini/tmp/shop/chats/session-2026-01-01T00-00-{self.id[:8]}.jsonl"
        )

    def add(self, type, content, **more):
        return self._append(
            {
                "id": str(uuid.uuid4()),
                "timestamp": self._now(),
                "type": type,
                "content": content,
                **more,
            }
        )

    def user(self, text):
        return self.add("user", [{"text": text}])

    def agent(self, text):
        return self.add("gemini", text)

    def run(self, command, output="", status=0):
        call = {
            "id": f"run_{next(_clock)}",
            "name": "run_shell_command",
            "args": {"command": command},
        }
        text = (
            f"<untrusted_context>\nOutput: {output}"
            + (f"\nExit Code: {status}" if status else "")
            + "\n</untrusted_context>"
        )
        result = [{"functionResponse": {"id": call["id"], "response": {"output": text}}}]
        self.add("gemini", "", toolCalls=[{**call, "status": "scheduled"}])
        self._append(
            {**self.records[-1], "toolCalls": [{**call, "status": "success", "result": result}]}
        )
        return self.add("user", result)

    def compact(self, summary="Work goes on.", kept=()):
        old = [record["id"] for record in self.records if "id" in record]
        self.user(f"<state_snapshot>{summary}</state_snapshot>").agent(
            "Got it. Thanks for the additional context!"
        )
        for text in kept:
            self.user(text)
        return self._append({"$patch": {"removeIds": old}})


class Qwen(Claude):
    host = "qwen"

    @property
    def path(self):
        return (
            self.world.home
            / ".qwen/projects"
            / re.sub(r"[^A-Za-z0-9]", "-", self.cwd)
            / f"chats/{self.id}.jsonl"
        )

    def user(self, text, *hook_text):
        return self.add("user", message={"parts": [{"text": part} for part in (text, *hook_text)]})

    def agent(self, text):
        return self.add(
            "assistant", message={"parts": [{"text": "musing", "thought": True}, {"text": text}]}
        )

    def run(self, command, output="", status=0):
        call = {"id": f"call_{next(_clock)}", "name": "run_shell_command"}
        self.add(
            "assistant",
            message={"parts": [{"functionCall": {**call, "args": {"command": command}}}]},
        )
        response = {"output": f"Output: {output}\nExit Code: {status}\nSignal: (none)"}
        return self.add(
            "tool_result", message={"parts": [{"functionResponse": {**call, "response": response}}]}
        )

    def compact(self, summary="Work goes on."):
        return self.add(
            "system",
            subtype="chat_compression",
            systemPayload={"compressedHistory": [{"parts": [{"text": summary}]}]},
        )


class Kimi(Lines):
    host = "kimi"

    def __init__(self, world, **options):
        super().__init__(world, **options)
        self.add("metadata", protocol_version="1.5")
        world.write(self.path.parents[2] / "state.json", json.dumps({"cwd": self.cwd}))

    @property
    def path(self):
        return self.world.home / f".kimi-code/sessions/wd_shop_0/{self.id}/agents/main/wire.jsonl"

    def add(self, type, **fields):
        return self._append({"type": type, "time": int(self._seconds() * 1000), **fields})

    def user(self, text, origin="user"):
        content = [{"type": "text", "text": text}]
        return self.add("turn.prompt", input=content).add(
            "context.append_message", message={"content": content, "origin": {"kind": origin}}
        )

    def event(self, type, **fields):
        return self.add("context.append_loop_event", event={"type": type, **fields})

    def agent(self, text):
        return self.event("content.part", part={"type": "text", "text": text})

    def run(self, command, output="", status=0):
        call = f"call_{next(_clock)}"
        self.event("tool.call", toolCallId=call, name="Bash", args={"command": command})
        result = (
            {"output": f"{output}\nCommand failed with exit code: {status}.", "isError": True}
            if status
            else {"output": output}
        )
        return self.event("tool.result", toolCallId=call, result=result)

    def compact(self, summary="Work goes on."):
        return self.add("context.apply_compaction", summary=summary)


class OpenCode(Lines):
    """Each record is a message with its parts.

    `save` makes the rows equal to the records, as a revert does.
    """

    host = "opencode"
    parent = revert = title = None
    _SCHEMA = """
        PRAGMA journal_mode = WAL;
        CREATE TABLE IF NOT EXISTS session
            (id PRIMARY KEY, parent_id, directory, revert, time_updated, title);
        CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, data);
        CREATE TABLE IF NOT EXISTS part
            (id PRIMARY KEY, message_id, session_id, time_updated, data);
        CREATE TABLE IF NOT EXISTS credential (value)"""

    @property
    def path(self):
        return self.world.home / ".local/share/opencode/opencode.db"

    def add(self, role, *parts, **more):
        return self._append(
            {"role": role, "time": {"created": int(self._seconds() * 1000)}, "parts": parts, **more}
        )

    def user(self, text, **more):
        return self.add("user", {"type": "text", "text": text, **more}, summary={"diffs": []})

    def agent(self, text, **more):
        return self.add("assistant", {"type": "step-start"}, {"type": "text", "text": text}, **more)

    def run(self, command, output="", status=0):
        state = {
            "status": "completed",
            "input": {"command": command},
            "output": output,
            "metadata": {"exit": status},
        }
        return self.add(
            "assistant",
            {"type": "tool", "tool": "bash", "callID": f"call_{next(_clock)}", "state": state},
        )

    def compact(self, summary="Work goes on."):
        return self.add("user", {"type": "compaction", "auto": True}).agent(summary, summary=True)

    def save(self):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        now = int(time.time() * 1000)
        with closing(sqlite3.connect(self.path)) as database, database:
            database.executescript(self._SCHEMA)
            revert = (
                None
                if self.revert is None
                else json.dumps({"messageID": f"msg_{self.id}_{self.revert}"})
            )
            database.execute(
                "REPLACE INTO session VALUES (?, ?, ?, ?, ?, ?)",
                (self.id, self.parent, self.cwd, revert, now, self.title),
            )
            for table in ("message", "part"):
                database.execute(f"DELETE FROM {table} WHERE session_id = ?", (self.id,))
            for number, record in enumerate(self.records):
                id, data = (
                    f"msg_{self.id}_{number}",
                    {key: value for key, value in record.items() if key != "parts"},
                )
                database.execute(
                    "INSERT INTO message VALUES (?, ?, ?, ?)",
                    (id, self.id, number, json.dumps(data)),
                )
                for index, part in enumerate(record.get("parts", ())):
                    database.execute(
                        "INSERT INTO part VALUES (?, ?, ?, ?, ?)",
                        (f"prt_{id}_{index}", id, self.id, now, json.dumps(part)),
                    )
        return self


def legacy_codex(world):
    return Codex(world, mode="legacy")


EVERY_HOST = [Claude, Codex, legacy_codex, OpenCode, Gemini, Qwen, Kimi]
