"""This is OpenCode, with the quirks of 1.19.5.

Its database also holds credentials, so only `session`, `message` and `part` are ever selected from.
"""

import json
import os
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from moorline.hosts.base import Host, Steps, folder_from, inside
from moorline.hosts.database import is_database, read_only
from moorline.records import Cursor, Item, Origin, Transcript


class OpenCode(Host):
    name = "opencode"
    title = "OpenCode"
    program = "opencode"
    resumes_with = "--session"
    client = "opencode"
    shell_variables = ("OPENCODE_PID",)
    project_rules = ("CLAUDE.md",)
    has_hook = True

    def home(self) -> Path:
        return folder_from(
            "OPENCODE_CONFIG_DIR", str(folder_from("XDG_CONFIG_HOME", ".config") / "opencode")
        )

    def transcripts(self, folders: Sequence[str] | None) -> list[Transcript]:
        data = folder_from("XDG_DATA_HOME", ".local/share") / "opencode"
        chosen = os.environ.get("OPENCODE_DB")
        paths = [data / chosen] if chosen else sorted(data.glob("opencode*.db"))
        return [
            found
            for path in paths
            if path.is_file()
            for found in self._sessions(str(path), folders)
        ]

    def _sessions(self, path: str, folders: Sequence[str] | None) -> list[Transcript]:
        found = []
        with read_only(path) as database:
            sql = "SELECT id, directory, time_updated, revert IS NOT NULL FROM session"
            if folders is None:
                rows = database.execute(sql).fetchall()
            else:  # first by the folder's last name, which every spelling of its path has
                names = json.dumps(sorted({os.path.basename(one) for one in folders}))
                sql += " WHERE EXISTS (SELECT 1 FROM json_each(?) WHERE instr(directory, value))"
                rows = database.execute(sql, (names,)).fetchall()
            wanted = cache(lambda folder: inside(folder, folders))
            for id, folder, updated, reverted in rows:
                if wanted(folder):  # rows change in place, not always with the session's own time
                    sql = (
                        "SELECT time_updated FROM part WHERE session_id = ? ORDER BY rowid "
                        "DESC LIMIT 20"
                    )
                    recent = [time for (time,) in database.execute(sql, (id,))]
                    stamp = f"{updated}:{reverted}:{sum(recent)}"
                    found.append(
                        Transcript(self.name, id, id, path, stamp, max([updated, *recent]) / 1000)
                    )
        return found

    def identify(self, path: str) -> list[Transcript]:
        return self._sessions(path, None) if is_database(path) else []

    def origin(self, transcript: Transcript) -> Origin | None:
        with read_only(transcript.path) as database:
            sql = "SELECT directory, coalesce(parent_id, '') FROM session WHERE id = ?"
            row = database.execute(sql, (transcript.session,)).fetchone()
        return Origin(*row) if row else None

    def read(self, transcript: Transcript, cursor: Cursor) -> Iterator[list[Item]]:
        from moorline.hosts.opencode import reader

        return reader.read(transcript, cursor, self.home())

    def wiring(self, executable: str, plugin: Path) -> Steps:
        from moorline.hosts.opencode.wiring import steps

        return steps(self.home(), executable)
