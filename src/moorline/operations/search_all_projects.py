"""This module searches every project, which only the user at a terminal may do."""

from typing import Any

from moorline.errors import Invalid, MoorlineError, Refused
from moorline.gateway import consent
from moorline.gateway.door import Gate
from moorline.gateway.entry import enter_by_name
from moorline.operations.search import Search
from moorline.pointer import Pointer
from moorline.records import Hit
from moorline.store.registry import Project


def search(query: str, *, limit: int = 10, **filters: Any) -> tuple[list[Hit], list[str]]:
    """Returns the best hits, and why any project was not searched.

    One that is off, excluded or not allowed is left out silently.
    """
    with Gate("cli") as gate:
        with gate.audited("search"):
            gate.keep_from_agents("Searching every project")
            if not consent.has_terminal():
                cause = "Searching every project is for the user at a terminal"
                raise Refused("user only", cause, "Run it in one, or name a project with -C")
        projects = gate.registry.projects()
        gate.audit.log("search", what="every project")
    hits: dict[object, Hit] = {}
    problems = []
    for project in projects:
        try:
            found = _in(project, query, limit=limit, **filters)
        except Invalid:
            raise  # the request's own fault
        except MoorlineError as error:
            problems.append(f"{project.name} was not searched. {error}")
            continue
        for hit in found:
            pointer = Pointer.parse(hit.pointer)
            if pointer.is_personal or pointer.is_host_memory:
                hits.setdefault(hit.pointer, hit)
            elif not pointer.project:  # a granted note is found in its own project
                hits[project.id, hit.pointer] = hit._replace(project=project.name)
    return sorted(hits.values(), key=lambda hit: -hit.score)[:limit], problems


def _in(project: Project, /, query: str, **filters: Any) -> list[Hit]:
    with Gate("cli") as gate:
        if not (access := enter_by_name(gate, project)):
            return []
        hits = Search(access).search(query, **filters)
        # A score is relative to the words that a project holds, so one that lacks some counts less.
        share = 1 / (1 + len(hits.unmatched))
        return [hit._replace(score=round(hit.score * share, 3)) for hit in hits]
