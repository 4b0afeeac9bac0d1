"""Under rule 6, a new secret pattern hides its matches in stored text as that is read.

Nothing here rewrites text. A pattern may be a mistake, and taking it out of the policy must bring
everything back. Rewriting is the eraser's, once the user has seen the effect.
"""

import re
from collections.abc import Callable

from moorline.store import settings
from moorline.store.archive import Archive
from moorline.store.notes import NoteStore
from moorline.text import secrets
from moorline.text.secrets import Redactor


def lacks_built_in(store: NoteStore | Archive) -> bool:
    """Returns whether the store holds text from before the newest built-in patterns."""
    version = int(store.setting(settings.PATTERNS).split()[0])
    if version >= secrets.VERSION:
        return False
    newest = settings.LAST_NOTE if isinstance(store, NoteStore) else settings.LAST_EVENT
    if store.setting(newest):
        return True
    with store.if_free():  # all that it will ever hold goes through today's patterns
        mark_current(store)
    return False


def mark_current(store: NoteStore | Archive) -> None:
    store.set(settings.PATTERNS, str(secrets.VERSION))


def hider(store: NoteStore | Archive, redact: Redactor) -> Callable[[str], str] | None:
    """Returns what the store's text must go through before it is shown, if anything.

    The policy's patterns always apply: nothing records which of them were in force when.
    """
    if lacks_built_in(store):
        return redact
    if not redact.patterns:
        return None

    def hide(text: str) -> str:
        for pattern in redact.patterns:
            text = re.sub(pattern, "[redacted]", text)
        return text

    return hide
