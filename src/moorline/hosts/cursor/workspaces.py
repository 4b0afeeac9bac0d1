"""This module proves where a Cursor session ran, from records that name both it and a folder."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

import platformdirs

from moorline.hosts import database, jsonl
from moorline.hosts.base import entries, field, folder_from

# Each table of the editor's that describes its chats, with the query for one. The first is newer.
_EDITOR_QUERIES = {
    "composerHeaders": "SELECT value FROM composerHeaders WHERE composerId = ?",
    "cursorDiskKV": "SELECT value FROM cursorDiskKV WHERE key = 'composerData:' || ?",
}


def of(session: str, kept_in: str, home: Path) -> str:
    """Returns the session's folder, or "" if nothing proves one. `kept_in` is its slug's folder."""
    trusted = _path_in(Path(kept_in, ".workspace-trusted"), "workspacePath") if kept_in else ""
    if trusted:
        # The marker is of a slug, which folders can share. The CLI's hash is of one folder alone.
        hashed = hashlib.md5(trusted.encode(), usedforsecurity=False).hexdigest()
        if any(os.path.isdir(chats / hashed / session) for chats in _chat_folders(home)):
            return trusted
    chat = cli_chat(session, home)
    return (chat and _path_in(Path(chat, "meta.json"), "cwd")) or _in_editor(session)


def _chat_folders(home: Path) -> list[Path]:
    return [home / "chats", folder_from("XDG_CONFIG_HOME", ".config") / "cursor" / "chats"]


def cli_chat(session: str, home: Path) -> str:
    """Returns the CLI's own folder for a session, or "" if the CLI did not run it."""
    for chats in _chat_folders(home):
        for workspace in entries(chats):
            if os.path.isdir(chat := os.path.join(workspace.path, session)):
                return chat
    return ""


def _path_in(file: Path, name: str) -> str:
    with suppress(FileNotFoundError, NotADirectoryError, *jsonl.MALFORMED):
        return _absolute(field(json.loads(file.read_bytes()), name))
    return ""


def _absolute(folder: str) -> str:
    return folder if os.path.isabs(folder) else ""


def _in_editor(session: str) -> str:
    settings = platformdirs.user_config_path("Cursor", appauthor=False, roaming=True)
    path = settings / "User" / "globalStorage" / "state.vscdb"
    if not path.exists():
        return ""
    with database.read_only(path) as connection:
        tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
        for table, query in _EDITOR_QUERIES.items():
            row = connection.execute(query, [session]).fetchone() if table in tables else None
            if row and (folder := _local_folder(row[0])):
                return folder
    return ""


def _local_folder(chat: str | bytes) -> str:
    """A window on another machine, or of several folders, names no folder of this one."""
    with suppress(*jsonl.MALFORMED):
        uri = json.loads(chat)["workspaceIdentifier"]["uri"]
        if uri.get("scheme", "file") == "file":
            return _absolute(field(uri, "fsPath"))
    return ""
