"""Notes as Markdown files, for sharing through git.

A file is named by its note's UUID and holds no pointer, counter or time of export, so two people's exports
conflict only where both changed the same note.
"""

import re
import uuid
from pathlib import Path
from typing import Any

import yaml

from moorline.errors import Invalid
from moorline.files import read_text
from moorline.limits import NOTE_BYTES
from moorline.records import UNVERIFIED, Evidence, Note
from moorline.text import dates

ORIGIN = "markdown"
UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_TEXT = (
    "title",
    "type",
    "scope",
    "topic_key",
    "status",
    "superseded_by",
    "author",
    "origin",
    "stale_when",
)
_DAYS, _TIMES = ("verified", "expires"), ("created", "updated")
_KEYS = ("id", *_TEXT, "pinned", *_DAYS, *_TIMES, "files", "evidence")
_CHOICES = {
    "status": ("active", "retracted", "superseded"),
    "author": ("user", "agent", "dream", "import"),
}


def identity(*parts: object) -> str:
    """A UUID that is the same each time that the same thing is imported."""
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"moorline:{parts!r}"))


def dumps(note: Note) -> str:
    fields: dict[str, Any] = {
        "id": note.uuid,
        **{name: getattr(note, name) for name in (*_TEXT, "pinned", *_DAYS, *_TIMES)},
    }
    fields["origin"] = (
        "" if note.origin == ORIGIN else note.origin
    )  # every copy but the first would differ in it
    fields["files"] = dict(note.files)
    fields["evidence"] = [
        {"quote": item.quote, "project": item.project, "key": item.key} for item in note.evidence
    ]
    header = yaml.safe_dump(
        {k: v for k, v in fields.items() if v}, sort_keys=False, allow_unicode=True, width=10**6
    )
    return f"---\n{header}---\n\n{note.content}\n"


def split(path: Path) -> tuple[dict[str, Any], str]:
    """A file's front matter, with every value as text, and its body."""
    text = read_text(path, NOTE_BYTES * 4).lstrip()
    if not re.match(r"---[ \t]*\n", text):
        return {}, text.strip()
    if not (parts := re.match(r"---[ \t]*\n(.*?)^---[ \t]*$(.*)", text, re.DOTALL | re.MULTILINE)):
        raise Invalid("Its front matter is not closed", "End it with a line of ---")
    try:
        fields = yaml.load(parts[1], yaml.BaseLoader) or {}
    except (yaml.YAMLError, RecursionError) as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 2
        raise Invalid(
            f"Line {line} is not valid YAML",
            "Indent with spaces, and quote a value that holds a colon",
        ) from None
    if not isinstance(fields, dict):
        raise Invalid("Its front matter is not a list of `key: value` lines", "Correct it")
    return {
        re.sub(r"[ -]", "_", str(key).strip().lower()): value for key, value in fields.items()
    }, parts[2].strip()


def load(path: Path) -> Note:
    fields, body = split(path)
    if re.search(r"(?m)^<{7} .*\n[\s\S]*^>{7} ", body):
        raise Invalid("It has an unresolved merge conflict", "Resolve it first")
    if unknown := [key for key in fields if key not in _KEYS]:
        raise Invalid(
            f"{unknown[0][:40]!r} is not a field of a note", f"Use only {', '.join(_KEYS)}"
        )
    if nested := [
        key
        for key, value in fields.items()
        if key not in ("files", "evidence") and not isinstance(value, str)
    ]:
        raise Invalid(f"`{nested[0]}` is not plain text", "Put its value in quotes")
    given = {
        key: value.strip()
        for key, value in fields.items()
        if isinstance(value, str) and value.strip() not in ("", "~", "null")
    }
    given |= {
        key: given[key].lower() for key in ("id", "scope", "pinned", *_CHOICES) if key in given
    }
    for key, choices in {**_CHOICES, "pinned": ("true", "false", "yes", "no")}.items():
        if given.get(key, choices[0]) not in choices:
            raise Invalid(
                f"`{key}` cannot be {given[key][:40]!r}", f"Use one of {', '.join(choices)}"
            )
    id = given.get("id", path.stem)
    heading = re.match(r"#+ (.+)", body)
    values = {"title": heading[1] if heading else path.stem, "author": "import", "origin": ORIGIN}
    values |= {key: given[key] for key in _TEXT if key in given}
    values |= {
        key: dates.typed(given[key], f"`{key}`")[: 10 if key in _DAYS else None]
        for key in (*_DAYS, *_TIMES)
        if key in given
    }
    return Note("", body)._replace(
        uuid=id if re.fullmatch(UUID, id) else identity(id),
        pinned=given.get("pinned") in ("true", "yes"),
        files=_files(fields.get("files") or {}),
        evidence=_evidence(fields.get("evidence") or []),
        **values,  # type: ignore[arg-type]
    )


def _files(value: Any) -> tuple[tuple[str, str], ...]:
    """A bare list of paths has no hashes; the gateway takes them from the files as they are."""
    pairs = (
        value.items()
        if isinstance(value, dict)
        else [(path, "") for path in ([value] if isinstance(value, str) else value)]
    )
    if not all(
        isinstance(path, str)
        and isinstance(digest, str)
        and re.fullmatch(r"[0-9a-f]{64}|gone|", digest)
        for path, digest in pairs
    ):
        raise Invalid("`files` is not a list of paths, or of `path: sha256` lines", "Correct it")
    return tuple(pairs)


def _evidence(value: Any) -> tuple[Evidence, ...]:
    items = [
        item if isinstance(item, dict) else {"quote": item}
        for item in (value if isinstance(value, list) else [value])
    ]
    found = tuple(
        Evidence(
            item.get("quote", ""), "", UNVERIFIED, item.get("project", ""), item.get("key", "")
        )
        for item in items
    )
    if not all(
        item.quote
        and all(isinstance(part, str) for part in item)
        and re.fullmatch(r"[0-9a-f]{0,16}:(?:[0-7]?[0-9a-f]{0,15})", f"{item.project}:{item.key}")
        for item in found
    ):
        raise Invalid("`evidence` is not a list of quotes", "Give each as `- quote: the words`")
    return found


def load_auto_memory(path: Path) -> Note | None:
    """A file of Claude Code's auto memory. Its MEMORY.md is mostly an index of the others, which is left out."""
    try:
        fields, body = split(path)
    except Invalid as error:  # the host does not quote its values, so they are not always YAML
        if "YAML" not in error.cause:
            raise
        _, header, body = read_text(path).split("---", 2)
        fields = dict(re.findall(r"(?m)^(\w+): *(.*)$", header))
    if path.name == "MEMORY.md":
        body = re.sub(r"(?m)^\s*[-*] \[[^\n]*\]\([^\n)]*\.md\).*\n?", "", body)
        if not re.sub(r"(?m)^#.*", "", body).strip():
            return None
    text = {key: value for key, value in fields.items() if isinstance(value, str)}
    content = "\n\n".join(filter(None, [text.get("description"), body.strip()]))
    title, kind = text.get("name") or path.stem, text.get("type", "note")
    return Note(
        title,
        content,
        kind,
        author="import",
        origin="claude-memory",
        uuid=identity("claude-memory", path.name),
    )
