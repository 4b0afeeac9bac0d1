"""Which project here is the other machine's. Paths say nothing of that."""

from moorline.gateway import marks
from moorline.gateway.probe import probe
from moorline.store.registry import Folder, Project, Registry


def counterpart(theirs: Project, their_folders: list[Folder], registry: Registry) -> Project | None:
    """By its id, if it came here before; else by its remote; else by a commit in common."""
    if (same := registry.named(theirs.id)) and same.id == theirs.id:
        return same
    remotes = {folder.marks.remote for folder in their_folders} - {""}
    commits = tuple(commit for folder in their_folders for commit in folder.marks.commits)
    folders = registry.folders()
    alike = [folder for folder in folders if folder.marks.remote in remotes]
    if not alike:
        # Two remotes that differ are a fork and its origin, or two repositories of one template.
        undecided = [folder for folder in folders if not (remotes and folder.marks.remote)]
        alike = [folder for folder in undecided if _holds_any(folder, commits)]
    projects = list(filter(None, (registry.named(folder.project) for folder in alike)))
    namesakes = [project for project in projects if project.name == theirs.name]
    return next(iter(namesakes + projects), None)


def _holds_any(folder: Folder, commits: tuple[str, ...]) -> bool:
    if not set(commits).isdisjoint(folder.marks.commits):
        return True
    return bool(commits) and folder.present and marks.has_any(probe(folder.path), commits)
