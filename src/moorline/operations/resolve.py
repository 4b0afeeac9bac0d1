"""This module explains names by where they were defined."""

from collections.abc import Sequence

from moorline import limits
from moorline.errors import Invalid
from moorline.gateway import models
from moorline.operations import catch_up
from moorline.operations.base import Operations, operation
from moorline.operations.inputs import bounded
from moorline.operations.results import Results
from moorline.recall.names.resolve import Resolver
from moorline.records import Resolution


class Resolve(Operations):
    """This is the part of `memory.recall` that explains names."""

    @operation
    def resolve(self, names: Sequence[str]) -> Results[Resolution]:
        """Explain each name. A miss has no hits, and lists what was tried."""
        names = [names] if isinstance(names, str) else names
        if len(names) > limits.NAMES_PER_CALL:
            raise Invalid(
                f"{len(names):,} names were given",
                f"Give at most {limits.NAMES_PER_CALL} in one call",
            )
        names = [bounded(name, limits.NAME_CHARS, "A name") for name in names]
        if not all(name.strip() for name in names):
            raise Invalid("A name is empty", "Leave it out")
        model = models.chat(self._access, light=True)
        self._access.audit.log("search", what="names")
        return catch_up.reading(
            self._access,
            lambda sources: Results(map(Resolver(sources, model).resolve, names), sources.gap),
        )
