"""A forgotten string that is easy to guess is remembered by its places, and not by its hash."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from moorline.gateway.door import Access
from moorline.gateway.erasing import copies, eraser, reach
from moorline.gateway.erasing.eraser import Erasure
from moorline.hosts import HISTORIES
from moorline.ingest import forgotten_places
from moorline.ingest.redaction import Cleaner
from moorline.records import RawEvent, SessionFact, Transcript
from moorline.text import literals


def retire(access: Access, transcripts: list[Transcript]) -> None:
    """Replaces the hashes that formats 1 and 2 kept of guessable strings, after a whole sync."""
    within, unarchived = reach.of_project(access), {}
    if access.policy.history == "transient":
        unarchived = gaps_in(access, transcripts, access.notes.traces())
    copies.erase(within, Erasure("upgrade"))
    eraser.retire_guessable(within, unarchived)


def gaps_in(
    access: Access, transcripts: list[Transcript], traces: Sequence[literals.Trace]
) -> dict[str, list[str]]:
    """Returns where the strings stand in transcripts, which may not have been archived yet."""
    cleaner = Cleaner(access.gate.redact, access.notes.traces())

    def texts_of(transcript: Transcript) -> Iterator[forgotten_places.Owned]:
        with suppress(OSError):
            for step in HISTORIES[transcript.host].read(transcript, {}):
                for item in step:
                    if isinstance(item, RawEvent):
                        yield (
                            forgotten_places.of_event(item.key),
                            forgotten_places.texts_of(cleaner.raw(item)),
                        )
                    elif isinstance(item, SessionFact):
                        for owner in forgotten_places.of_fact(transcript.session, item):
                            yield owner, [cleaner.field(item.value)]

    return forgotten_places.gaps_among(
        (owner, [literals.erase(text, traces) for text in texts])
        for transcript in transcripts
        for owner, texts in texts_of(transcript)
    )
