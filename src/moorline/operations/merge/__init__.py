"""This package adds another machine's memory to this one's, from its backup."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from moorline.errors import Invalid
from moorline.gateway.door import Gate
from moorline.operations import backups
from moorline.operations.merge.attempt import Attempt
from moorline.operations.merge.report import Merged as Merged
from moorline.operations.merge.report import ProjectMerge as ProjectMerge
from moorline.store import scratch
from moorline.store.registry import Registry


def merge(gate: Gate, source: Path, show: Callable[[Merged], None], *, dry_run: bool) -> Merged:
    """Merges after a trial run, so that `show` gets the true effect before the question."""
    with scratch.folder(gate.home.data, "merge") as folder, ExitStack() as opened:
        saved = backups.unpack(source, folder / "theirs", opened)
        if not isinstance(saved.get("registry.db"), Registry):
            cause = f"{source} has no registry, so its projects cannot be told apart"
            raise Invalid(cause, "Run `moorline doctor --repair` there, and back up again")
        effect = Attempt(gate, saved, folder / "trial").run(keep=False)
        show(effect)
        if dry_run:
            return effect
        if effect.changes_something:
            gate.confirm("Merging", f"Merge {source} as shown?")
        return Attempt(gate, saved, folder / "real").run(keep=True)
