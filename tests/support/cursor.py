"""Cursor's transcripts, and the records of where they ran, in the shapes that others document."""

import hashlib
import json
import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import platformdirs

from tests.support.transcripts import Lines


class CursorChat(Lines):
    """`proof` is what says where it ran: "cli", "old cli", "editor", "old editor" or None."""

    host = "cursor"

    def __init__(self, world, proof="cli", **options):
        super().__init__(world, **options)
        self.kept_in = world.home / ".cursor/projects" / re.sub(r"[\W_]", "-", self.cwd).strip("-")
        if proof in ("cli", "old cli"):
            workspace = hashlib.md5(self.cwd.encode()).hexdigest()
            about = {"schemaVersion": 1} | ({"cwd": self.cwd} if proof == "cli" else {})
            world.write(f".cursor/chats/{workspace}/{self.id}/meta.json", json.dumps(about))
            trusted = json.dumps({"workspacePath": self.cwd})
            world.write(self.kept_in / ".workspace-trusted", trusted)
        elif proof:
            self.in_editor({"scheme": "file", "fsPath": self.cwd}, is_old=proof == "old editor")

    def in_editor(self, uri, *, is_old=False):
        with self.world.entered():
            settings = platformdirs.user_config_path("Cursor", appauthor=False, roaming=True)
        self.database = settings / "User/globalStorage/state.vscdb"
        self.database.parent.mkdir(parents=True, exist_ok=True)
        table, column, key = "composerHeaders", "composerId", self.id
        if is_old:
            table, column, key = "cursorDiskKV", "key", f"composerData:{self.id}"
        with closing(sqlite3.connect(self.database)) as database, database:
            database.execute(f"CREATE TABLE IF NOT EXISTS {table} ({column} TEXT UNIQUE, value)")
            value = json.dumps({"workspaceIdentifier": {"uri": uri}})
            database.execute(f"INSERT INTO {table} VALUES (?, ?)", (key, value))
        return self

    @property
    def path(self):
        return self.kept_in / f"agent-transcripts/{self.id}/{self.id}.jsonl"

    def add(self, role, *blocks):
        blocks = [{"type": "text", "text": one} if isinstance(one, str) else one for one in blocks]
        return self._append({"role": role, "message": {"content": blocks}})

    def user(self, text, stamp=None):
        now = datetime.fromtimestamp(self._seconds(), UTC)
        stamp = stamp or now.strftime("%A, %b %d, %Y, %I:%M %p (UTC)")
        return self.add(
            "user", f"<timestamp>{stamp}</timestamp>\n<user_query>\n{text}\n</user_query>"
        )

    def agent(self, text):
        return self.add("assistant", f"{text}\n\n[REDACTED]")

    def tool(self, name, **given):
        return self.add("assistant", {"type": "tool_use", "name": name, "input": given})

    def run(self, command):
        return self.tool("Shell", command=command)

    def end_turn(self):
        return self._append({"type": "turn_ended", "status": "success"})
