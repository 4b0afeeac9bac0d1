"""Rule 6, applied backwards: a new secret pattern or a forgotten string is taken out of what is
already stored.
"""

from collections.abc import Callable, Iterable

from moorline.store import settings
from moorline.store.archive import Archive
from moorline.store.notes import NoteStore
from moorline.text import secrets
from moorline.text.budget import fingerprint
from moorline.text.secrets import Redactor


def mark(redact: Redactor) -> str:
    return str(secrets.VERSION) + "".join(
        f" {fingerprint(pattern)}" for pattern in sorted(redact.patterns)
    )


def outdated(store: NoteStore | Archive, redact: Redactor) -> bool:
    return bool(store.setting(settings.PATTERNS) != mark(redact))


def apply_to_notes(store: NoteStore, redact: Redactor) -> None:
    if outdated(store, redact):
        if rewrite_notes(store, redact):
            store.scrub()
        store.set(settings.PATTERNS, mark(redact))


def rewrite_notes(store: NoteStore, clean: Callable[[str], str]) -> int:
    """Pass every field of every revision through `clean`. Return how many notes changed."""
    changed = set()
    with store.transaction():
        for note in store.every_revision():
            fields = {
                name: clean(getattr(note, name))
                for name in ("title", "content", "type", "topic_key", "stale_when", "origin")
            }
            cleaned = note._replace(
                evidence=tuple(item._replace(quote=clean(item.quote)) for item in note.evidence),
                files=tuple((clean(path), digest) for path, digest in note.files),
                **fields,  # type: ignore[arg-type]
            )
            if cleaned != note:
                store.rewrite(cleaned)
                changed.add(note.pointer)
    return len(changed)


def drop_quotes(store: NoteStore, keys: Iterable[int]) -> int:
    """A quote is a copy of its event, and goes with it. Return how many notes changed."""
    cited, changed = {f"{key:x}" for key in keys}, set()
    with store.transaction():
        for note in store.every_revision():
            if (
                kept := tuple(item for item in note.evidence if item.key not in cited)
            ) != note.evidence:
                store.rewrite(note._replace(evidence=kept))
                changed.add(note.pointer)
    return len(changed)
