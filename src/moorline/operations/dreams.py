"""This module drafts a dream apart from the store, and applies what the user approves."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from moorline import files
from moorline.curate.dream import drafts, wiki
from moorline.curate.dream.proposals import Draft as Draft
from moorline.curate.dream.proposals import Proposal, ProposedChange
from moorline.errors import Conflict, Invalid, NotFound, Refused
from moorline.gateway import models, note_checks, note_writer
from moorline.gateway.door import Access
from moorline.ingest.progress import Progress, unreported
from moorline.limits import DREAM_SESSIONS
from moorline.operations import catch_up, lessons
from moorline.operations.base import Operations, operation
from moorline.pointer import Pointer
from moorline.recall import evidence, links
from moorline.recall.sources import Chat
from moorline.records import UNVERIFIED, Note
from moorline.store import settings
from moorline.store.notes import stored_fields
from moorline.text import dates
from moorline.text.budget import counted, visible

_UNDO_DEPTH = 200
_PAGE_KEY = rf"{wiki.PREFIX}[\w-]+"


class Dreams(Operations):
    """A program reaches these operations as `memory.dreams`."""

    @property
    def _path(self) -> Path:
        return self._access.store / "dream.json"

    @operation
    def draft(
        self, *, sessions: int = 20, model: Chat | None = None, progress: Progress = unreported
    ) -> Draft:
        """Read the notes and the newest `sessions`, and replace the pending draft.

        `model` overrides the policy's.
        """
        access = self._access
        if not 1 <= sessions <= DREAM_SESSIONS:
            raise Invalid(
                f"A dream cannot read {sessions} sessions",
                f"Give a number from 1 to {DREAM_SESSIONS}",
            )
        if access.policy.history == "transient":
            raise Refused(
                "policy",
                "History is transient, so quotes cannot be checked",
                'Set history = "archive"',
            )
        sources, model = catch_up.sources(access), model or models.for_the_user(access)
        if sources.archive.is_stand_in:  # every quote would look broken
            raise NotFound(f"History cannot be read: {sources.gap}", "Dream once it can")
        chosen = sources.archive.sessions(sessions)
        budgets = drafts.Budgets(access.policy.model_context_bytes, access.policy.wiki_bytes)
        lines = lessons.of_project(access, sources)
        found, dropped = drafts.dream(
            sources, access.project.id, chosen, lines, model, budgets, progress
        )
        found += lessons.personal(access, sources, model, dropped)
        proposals: list[Proposal] = []
        for proposal in found:
            try:  # now as well as on approval, so that the draft never holds a credential
                changes = tuple(
                    ProposedChange(before, note_checks.admit(access, after))
                    for before, after in proposal.changes
                )
                proposals.append(proposal._replace(changes=changes, number=len(proposals) + 1))
            except (Invalid, Refused):
                dropped["refused by the gateway"] += 1
        draft = Draft(
            os.urandom(4).hex(),
            dates.now(),
            len(chosen),
            bool(model),
            tuple(proposals),
            dict(dropped),
        )
        files.replace(self._path, draft.dumps())
        access.audit.log("dream", draft=draft.id, proposals=len(proposals), dropped=dropped.total())
        return draft

    def _approvals(self) -> list[tuple[str, list[int], list[tuple[str, int]]]]:
        """Returns each approval's draft, items, and the revisions that it wrote.

        It is committed with them.
        """
        return list(json.loads(self._access.notes.setting(settings.APPROVALS)))

    @operation
    def pending(self) -> Draft | None:
        """Returns the draft, less the items that have been approved."""
        try:
            draft = Draft.loads(self._path.read_bytes())
        except FileNotFoundError:
            return None
        except (ValueError, LookupError, TypeError):
            raise Invalid(f"{self._path} is damaged", "Run `moorline dream` again") from None
        draft = draft.with_text(self._access.gate.redact)  # a pattern may be newer than it is
        approved = {item for id, items, _ in self._approvals() if id == draft.id for item in items}
        waiting = [p for p in draft.proposals if p.number not in approved]
        return draft._replace(proposals=tuple(filter(self._may_be_shown, waiting)))

    def _may_be_shown(self, proposal: Proposal) -> bool:
        """Says whether the policy still allows the sessions on which this rests.

        A personal note tells of other projects, which are not an agent's to know of.
        """
        if proposal.kind == "personal" and self._access.actor != "user":
            return False
        if not self._access.policy.exclude:
            return True
        archive = self._access.history_view()
        quotes = [item for change in proposal.changes for item in change.after.evidence]
        if proposal.quote:
            quotes.append(proposal.quote)
        return all(evidence.source_of(archive, item) for item in quotes if item.pointer)

    @operation
    def approve(self, items: Sequence[int] = (), *, draft_id: str | None = None) -> list[Note]:
        """Apply these items, or all, together or not at all.

        The user sees their diff and confirms. With `draft_id`, any other draft is refused.
        """
        access, store = self._access, self._access.notes
        if not (draft := self.pending()):
            raise NotFound("There is no dream to approve", "Run `moorline dream`")
        if draft_id not in (None, draft.id):
            raise Conflict(
                f"The pending draft is {draft.id}, not the one that you named, "
                "so nothing was applied",
                "Each dream numbers its items anew. Choose again from `moorline dream show`",
            )
        if unknown := set(items) - {proposal.number for proposal in draft.proposals}:
            raise NotFound(
                f"The draft has no pending item {min(unknown)}", "`moorline dream show` lists them"
            )
        if not (
            chosen := [p for p in draft.proposals if p.changes and (not items or p.number in items)]
        ):
            return []
        shown = "\n".join(visible(f"{p.number}. {p.reason}\n{p.diff}") for p in chosen)
        access.gate.confirm("Approving a dream", f"{shown}\nApply {counted(len(chosen), 'item')}?")
        with store.transaction(), access.personal.transaction():
            if self.pending() != draft:
                raise Conflict(
                    "The draft changed while you were reading it", "Run `moorline dream show` again"
                )
            written = [
                self._commit(proposal, change) for proposal in chosen for change in proposal.changes
            ]
            written += self._link_index()
            record = (
                draft.id,
                [p.number for p in chosen],
                [
                    (note.pointer, note.revision)
                    for note in written
                    if note.change != note_writer.UNCHANGED
                ],
            )
            store.set(settings.APPROVALS, json.dumps([*self._approvals()[-_UNDO_DEPTH:], record]))
            access.audit.log(
                "approve", draft=draft.id, pointers=" ".join(note.pointer for note in written)
            )
        return written

    def _commit(self, proposal: Proposal, change: ProposedChange) -> Note:
        access, (before, after) = self._access, change
        current = _current(access, change)
        if not _same(current, before):
            cause = (
                f"Item {proposal.number}: its note has changed since "
                "the dream, so nothing was applied"
            )
            raise Conflict(cause, "Approve the other items by number, or dream again")
        for item in after.evidence:
            if item.speaker != UNVERIFIED and item not in (before.evidence if before else ()):
                event = evidence.source_of(access.history_view(), item)
                if not (event and evidence.cite(item.quote, event, access.project.id)):
                    raise Refused(
                        "evidence",
                        f"Item {proposal.number}: its quote is not in history",
                        "Dream again",
                    )
        after = after._replace(revision=current.revision if current else 0)
        return note_writer.commit(
            access, note_writer.NoteWrite(self._linked(after), "dreamed", confirmed=True)
        )

    def _linked(self, note: Note) -> Note:
        """A link to a page that is not approved yet stays as it is, until the page is."""

        def target(key: str) -> str:
            page = self._access.notes.by_topic(key)
            return page.pointer if page else key

        return note._replace(content=links.rewritten(note.content, target, _PAGE_KEY))

    def _link_index(self) -> list[Note]:
        index = self._access.notes.by_topic(wiki.INDEX)
        if not index or (linked := self._linked(index)) == index:
            return []
        return [
            note_writer.commit(
                self._access, note_writer.NoteWrite(linked, "dreamed", confirmed=True)
            )
        ]

    @operation
    def undo(self) -> list[Note]:
        """Take back the last approval.

        A note that it made is retracted; the others get their earlier revision.
        """
        access, store = self._access, self._access.notes
        if not (approvals := self._approvals()):
            raise NotFound(
                "No approval is left to undo", "`moorline note revert` restores a single note"
            )
        draft, _, written = approvals[-1]
        access.gate.confirm(
            "Undoing a dream",
            f"Undo the changes to {', '.join(pointer for pointer, _ in written)}?",
        )
        restored = []
        with store.transaction(), access.personal.transaction():
            for pointer, revision in reversed(written):
                holder = access.personal if Pointer.parse(pointer).is_personal else store
                if not (revisions := holder.revisions(Pointer.parse(pointer).number)):
                    continue  # forgotten since
                now, then = revisions[-1], revisions[revision - 1]
                if not _same(now, then):
                    raise Conflict(
                        f"{pointer} has changed since the approval, so nothing was undone",
                        "Use `moorline note revert`",
                    )
                earlier = (
                    revisions[revision - 2] if revision > 1 else now._replace(status="retracted")
                )
                earlier = earlier._replace(revision=now.revision)
                restored.append(
                    note_writer.commit(
                        access, note_writer.NoteWrite(earlier, "undone", confirmed=True)
                    )
                )
            store.set(settings.APPROVALS, json.dumps(approvals[:-1]))
            access.audit.log(
                "undo", draft=draft, pointers=" ".join(note.pointer for note in restored)
            )
        return restored[::-1]

    @operation
    def discard(self) -> None:
        self._path.unlink(missing_ok=True)
        self._access.audit.log("discard")


def _current(access: Access, change: ProposedChange) -> Note | None:
    if change.before:
        return access.notes.get(change.before.number)
    return access.notes.by_topic(change.after.topic_key)


def is_outdated(access: Access, proposal: Proposal) -> bool:
    """Says whether a note that it would change has changed since, which bars approval."""
    return not all(_same(_current(access, change), change.before) for change in proposal.changes)


def _same(one: Note | None, other: Note | None) -> bool:
    """Compares content and not revisions, so that an item can be approved again after an undo."""
    fields = [note and stored_fields(note._replace(updated="")) for note in (one, other)]
    return fields[0] == fields[1]
