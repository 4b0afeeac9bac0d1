"""This module searches one project's notes and history."""

import time
from collections.abc import Sequence

from moorline import hosts, limits
from moorline.errors import Invalid, ModelError
from moorline.gateway import models, pointers
from moorline.operations import catch_up
from moorline.operations.base import Operations, operation
from moorline.operations.inputs import between, bounded
from moorline.operations.results import Results
from moorline.recall import search
from moorline.recall.sources import Sources
from moorline.records import KINDS, SPEAKERS, Filters, Hit
from moorline.store.views import NotesView


class Search(Operations):
    """This is the part of `memory.recall` that searches."""

    @operation
    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        session: str = "",
        host: str = "",
        speaker: str = "",
        kind: str = "",
        path: str = "",
        since: str = "",
        until: str = "",
        type: str = "",
        scope: str = "",
        project: str = "",
    ) -> Results[Hit]:
        """Notes and history, best first, as a list that also has `gap`, `remarks` and `unmatched`.

        `type` and `scope` narrow it to notes; `until` includes its day.
        """
        access, query = self._access, bounded(query, limits.QUERY_CHARS, "The query")
        if not 1 <= limit <= limits.HITS:
            raise Invalid(f"The limit is {limit}", f"Give one from 1 to {limits.HITS}")
        filters = Filters(
            bounded(session, limits.NAME_CHARS, "The session"),
            host and hosts.named(host).name,
            _one_of(speaker, SPEAKERS, "speaker"),
            _one_of(kind, (*KINDS, "note"), "kind"),
            bounded(path, limits.QUERY_CHARS, "The path"),
            *between(since, until),
            type.lower(),
            _one_of(scope, ("project", "personal"), "scope"),
        )
        store, embedder = pointers.project_notes(access, project), models.embedder(access)
        access.audit.log("search")  # never its words, which may be anything

        def answer(sources: Sources) -> search.Results:
            if store is not access.notes:
                granted = sources._replace(notes=NotesView(store), granted=())
                return search.answer(granted, query, limit, filters._replace(scope="project"))
            if embedder:
                try:
                    catch_up.embed(access, embedder, time.monotonic() + limits.CATCH_UP_SECONDS)
                    return search.answer(sources, query, limit, filters, embedder)
                except ModelError as error:
                    results = search.answer(sources, query, limit, filters)
                    remark = f"only keywords were searched. {str(error).removesuffix('.')}"
                    return results._replace(remarks=(*results.remarks, remark))
            return search.answer(sources, query, limit, filters)

        def read(sources: Sources) -> Results[Hit]:
            found = answer(sources)
            return Results(found.hits, sources.gap, found.remarks, found.unmatched)

        return catch_up.reading(self._access, read)


def _one_of(value: str, choices: Sequence[str], what: str) -> str:
    if value and value not in choices:
        raise Invalid(f"{value[:40]!r} is not a {what}", f"Use one of {', '.join(choices)}")
    return value
