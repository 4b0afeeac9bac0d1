"""The brief, as the user sees and governs it."""

from moorline.limits import NEVER
from moorline.operations import catching_up, kept_brief
from moorline.operations.base import Operations, operation
from moorline.operations.results import Results
from moorline.recall.brief.line import Line as Line
from moorline.recall.sources import Sources


class Briefs(Operations):
    """`memory.brief`."""

    @operation
    def lines(self) -> Results[Line]:
        """Every line that a new session here is given, on any host that has been used here."""
        caught_up = catching_up.sources(self._access, index_seconds=0)
        return catching_up.reading(self._access, self._lines, caught_up)

    def _lines(self, sources: Sources) -> Results[Line]:
        """Hosts' briefs differ in the traps of their sandboxes, and in what their files say."""
        found: dict[str, Line] = {}
        for host in dict.fromkeys(session.host for session in sources.archive.sessions()):
            for line in kept_brief.current(self._access, sources, host, NEVER).lines:
                found.setdefault(line.id, line)
        return Results(found.values(), sources.gap)
