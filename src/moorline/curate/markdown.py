"""This module writes and reads notes as Markdown files, for sharing through git.

A file is named by its note's UUID and holds no pointer, counter or time of export, so two
people's exports conflict only where both changed the same note.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
import yaml

from moorline import files
from moorline.curate.identity import AUTO_MEMORY, identity
from moorline.errors import Invalid
from moorline.files import read_text
from moorline.limits import NOTE_BYTES
from moorline.records import UNVERIFIED, Author, Evidence, Note, Scope, Status
from moorline.text import dates

ORIGIN = "markdown"
UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
EVENT_KEY = r"[0-7]?[0-9a-f]{1,15}"
SUFFIXES = (".md", ".markdown", ".mdown", ".mkd")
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
_CASELESS = ("id", "scope", "pinned", "status", "author")
# Other tools use these fields too, for values of their own.
_CHOICES = {"status": get_args(Status), "author": get_args(Author), "scope": get_args(Scope)}
# How decision records and the like say that they no longer hold.
_OUT_OF_USE = {
    "superseded": r"supersede|replaced",
    "retracted": r"retract|reject|deprecat|obsolete|withdrawn|abandon|declin|cancel|archived",
}
_EMPTY = ("", "~", "null")
_Digest = Annotated[str, msgspec.Meta(pattern=r"^(?:[0-9a-f]{64}|gone|)$")]


class _NotYaml(Invalid):
    pass


class _Quote(msgspec.Struct):
    quote: Annotated[str, msgspec.Meta(min_length=1)]
    project: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{0,16}$")] = ""
    key: Annotated[str, msgspec.Meta(pattern=r"^[0-7]?[0-9a-f]{0,15}$")] = ""


class _FrontMatter(msgspec.Struct):
    id: str = ""
    title: str = ""
    type: str = "note"
    scope: Scope = "project"
    topic_key: str = ""
    status: Status = "active"
    superseded_by: str = ""
    author: Author = "import"
    origin: str = ORIGIN
    stale_when: str = ""
    pinned: Literal["true", "false", "yes", "no"] = "false"
    verified: str = ""
    expires: str = ""
    created: str = ""
    updated: str = ""
    files: str | list[str] | dict[str, _Digest] = []
    evidence: str | list[str | _Quote] | _Quote = []


def dumps(note: Note) -> str:
    fields: dict[str, Any] = {
        "id": note.uuid,
        **{name: getattr(note, name) for name in (*_TEXT, "pinned", *_DAYS, *_TIMES)},
    }
    # Our own origin is left out, since every copy but the first would differ in it.
    fields["origin"] = "" if note.origin == ORIGIN else note.origin
    fields["files"] = dict(note.files)
    fields["evidence"] = [
        {"quote": item.quote, "project": item.project, "key": item.key} for item in note.evidence
    ]
    return _joined({key: value for key, value in fields.items() if value}, note.content)


def _joined(fields: dict[str, Any], body: str) -> str:
    header = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=10**6)
    return f"---\n{header}---\n\n{body}\n"


def has_comments(text: str) -> bool:
    """Tells whether a line of the front matter is a comment."""
    return bool(re.search(r"(?m)^\s*#", text.partition("\n---")[0]))


def erase_from(
    path: Path, clean: Callable[[str], str], is_forgotten_event: Callable[[str], bool]
) -> None:
    """Take forgotten text and quotes out of an exported file. One that has none is not touched."""

    def cleaned(value: Any) -> Any:
        if isinstance(value, dict):
            return {clean(key): cleaned(item) for key, item in value.items()}
        if isinstance(value, list):
            return [cleaned(item) for item in value if not cites_forgotten(item)]
        return clean(value)

    def cites_forgotten(item: Any) -> bool:
        return isinstance(item, dict) and is_forgotten_event(str(item.get("key")))

    if not path.is_file():
        return
    text = path.read_bytes().decode(errors="surrogateescape")
    rewritten = text
    # A value may be escaped or folded in the file, and a mark in its place may need quotes.
    with suppress(Invalid):
        fields, body = split(path)
        if (kept := cleaned(fields)) != fields:
            rewritten = _joined(kept, body)
    if (rewritten := clean(rewritten)) != text:
        files.replace(path, rewritten.encode(errors="surrogateescape"))


def split(path: Path) -> tuple[dict[str, Any], str]:
    """Returns a file's front matter, with every value as text, and its body."""
    text = read_text(path, NOTE_BYTES * 4).lstrip()
    if not re.match(r"---[ \t]*\n", text):
        return {}, text.strip()
    if not (parts := re.match(r"---[ \t]*\n(.*?)^---[ \t]*$(.*)", text, re.DOTALL | re.MULTILINE)):
        raise Invalid("Its front matter is not closed", "End it with a line of ---")
    try:
        fields = yaml.load(parts[1], yaml.BaseLoader) or {}
    except (yaml.YAMLError, RecursionError) as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 2
        raise _NotYaml(
            f"Line {line} is not valid YAML",
            "Indent with spaces, and quote a value that holds a colon",
        ) from None
    if not isinstance(fields, dict):
        raise Invalid("Its front matter is not a list of `key: value` lines", "Correct it")
    return {
        re.sub(r"[ -]", "_", str(key).strip().lower()): value for key, value in fields.items()
    }, parts[2].strip()


def load(path: Path) -> tuple[Note, list[str]]:
    """Returns the note, and what was not taken as written. Its UUID is the file's, if any."""
    fields, body = split(path)
    if re.search(r"(?m)^<{7} .*\n[\s\S]*^>{7} ", body):
        raise Invalid("It has an unresolved merge conflict", "Resolve it first")
    remarks = _settle_choices(fields)
    given = _decoded(fields)
    heading = re.match(r"#+ (.+)", body)
    note = Note(
        title=given.title or (heading[1] if heading else path.stem),
        content=body,
        type=given.type,
        scope=given.scope,
        topic_key=given.topic_key,
        evidence=_evidence(given),
        verified=_time(given.verified, "verified")[:10],
        stale_when=given.stale_when,
        files=_files(given),
        expires=_time(given.expires, "expires")[:10],
        pinned=given.pinned in ("true", "yes"),
        status=given.status,
        superseded_by=given.superseded_by,
        author=given.author,
        origin=given.origin,
        uuid=_uuid(given.id or path.stem) or (given.id and identity(given.id)),
        created=_time(given.created, "created"),
        updated=_time(given.updated, "updated"),
    )
    unknown = [f"`{key[:40]}`" for key in fields if key not in _FrontMatter.__struct_fields__]
    if unknown:
        remarks.append(f"ignored {', '.join(unknown)}")
    return note, remarks


def _settle_choices(fields: dict[str, Any]) -> list[str]:
    """Replace each value such as `status: accepted` with a note's own, and say what was done."""
    remarks = []
    for key, choices in _CHOICES.items():
        value = str(fields.get(key, "")).strip().lower()
        if value in (*choices, *_EMPTY):
            continue
        del fields[key]
        if key == "status":
            meant = (status for status, words in _OUT_OF_USE.items() if re.match(words, value))
            fields[key] = next(meant, "active")
            remarks.append(f"took its `status` as {fields[key]}")
        else:
            remarks.append(f"ignored `{key}`, which is not one of {', '.join(choices)}")
    return remarks


def _decoded(fields: dict[str, Any]) -> _FrontMatter:
    given = {}
    for key, value in fields.items():
        if isinstance(value, str):
            value = value.strip().lower() if key in _CASELESS else value.strip()
        if value not in _EMPTY:
            given[key] = value
    try:
        return msgspec.convert(given, _FrontMatter)
    except msgspec.ValidationError as error:
        remedy = "Correct that field; `moorline export` writes notes that show the form"
        raise Invalid(
            f"Its front matter is wrong: {str(error).replace('$.', '')}", remedy
        ) from None


def _uuid(text: str) -> str:
    return text if re.fullmatch(UUID, text) else ""


def _time(text: str, field: str) -> str:
    return dates.typed(text, f"`{field}`") if text else ""


def _files(given: _FrontMatter) -> tuple[tuple[str, str], ...]:
    """A bare list of paths has no hashes; the import takes them from the files as they are."""
    if isinstance(given.files, dict):
        return tuple(given.files.items())
    paths = [given.files] if isinstance(given.files, str) else given.files
    return tuple((path, "") for path in paths)


def _evidence(given: _FrontMatter) -> tuple[Evidence, ...]:
    items = given.evidence if isinstance(given.evidence, list) else [given.evidence]
    quotes = [_Quote(item) if isinstance(item, str) else item for item in items]
    return tuple(
        Evidence(one.quote, "", UNVERIFIED, one.project, one.key) for one in quotes if one.quote
    )


def load_auto_memory(path: Path) -> Note | None:
    """Reads a file of Claude Code's auto memory.

    Its MEMORY.md is mostly an index of the others, which is left out.
    """
    try:
        fields, body = split(path)
    except _NotYaml:  # the host does not quote its values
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
        origin=AUTO_MEMORY,
        uuid=identity(AUTO_MEMORY, path.name),
    )
