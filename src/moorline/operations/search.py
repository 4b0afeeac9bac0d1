"""This module searches one project's notes and history."""

import time
from typing import Unpack

from moorline import hosts, limits
from moorline.errors import Invalid, ModelError
from moorline.gateway import models, pointers
from moorline.operations import catch_up, host_notes
from moorline.operations.base import Operations, operation
from moorline.operations.inputs import between, bounded
from moorline.operations.results import Results
from moorline.operations.search_options import OPTIONS, SearchOptions
from moorline.recall import search
from moorline.recall.search import layouts
from moorline.recall.sources import Sources
from moorline.records import Filters, Hit
from moorline.store.views import NotesView


class Search(Operations):
    """This is the part of `memory.recall` that searches."""

    @operation
    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        keep_lines: bool = False,
        **options: Unpack[SearchOptions],
    ) -> Results[Hit]:
        """Returns hits, best first, in a list that also has `gap`, `remarks` and `unmatched`.

        `type` and `scope` narrow it to notes; `until` includes its day. A hit's text is one line,
        unless `keep_lines` asks for it as it was laid out.
        """
        access, query = self._access, bounded(query, limits.QUERY_CHARS, "The query")
        if not 1 <= limit <= limits.HITS:
            raise Invalid(f"The limit is {limit}", f"Give one from 1 to {limits.HITS}")
        filters, project = _filters(options), options.get("project", "")
        store, embedder = pointers.project_notes(access, project), models.embedder(access)
        access.audit.log("search")  # never its words, which may be anything

        def answer(sources: Sources) -> search.Results:
            if store is not access.notes:
                granted = sources._replace(notes=NotesView(store), granted=(), of_hosts=())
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
            hits = found.hits
            if keep_lines:
                hits = [layouts.restored(sources, hit) for hit in hits]
            return Results(hits, sources.gap, found.remarks, found.unmatched)

        return catch_up.reading(access, read, host_notes.sources(access))


def _filters(options: SearchOptions) -> Filters:
    if unknown := options.keys() - OPTIONS.keys():
        raise TypeError(f"search() got an unexpected keyword argument {min(unknown)!r}")
    host = options.get("host", "")
    return Filters(
        bounded(options.get("session", ""), limits.NAME_CHARS, "The session"),
        host and hosts.named(host).name,
        _choice(options, "speaker"),
        _choice(options, "kind"),
        bounded(options.get("path", ""), limits.QUERY_CHARS, "The path"),
        *between(options.get("since", ""), options.get("until", "")),
        options.get("type", "").lower(),
        _choice(options, "scope"),
    )


def _choice(options: SearchOptions, name: str) -> str:
    value, choices = str(options.get(name) or ""), OPTIONS[name].choices
    if value and value not in choices:
        raise Invalid(f"{value[:40]!r} is not a {name}", f"Use one of {', '.join(choices)}")
    return value
