"""This module refuses a note that repeats a credential from its own session (rule 6)."""

from moorline.errors import Busy, Damaged, Refused
from moorline.gateway import note_checks
from moorline.gateway.door import Access
from moorline.ingest import seen_credentials
from moorline.operations import catch_up
from moorline.records import Note


def refuse_repeated(access: Access, note: Note) -> None:
    if access.actor == "user":
        return
    text = "\n".join(note_checks.text_of(note))
    for transcript in catch_up.live(access):
        try:
            redact = seen_credentials.of_live_session(access.archive, transcript)
        except (OSError, Busy, Damaged):
            continue  # notes can be saved without any history
        if kind := redact.known_kind_in(text):
            remedy = "Save it without the value; say where the credential is kept instead"
            raise Refused("credentials", f"The note holds a credential ({kind})", remedy)
