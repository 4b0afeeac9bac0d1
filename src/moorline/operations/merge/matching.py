"""This module pairs our projects with the other machine's, on evidence of the same work."""

from itertools import product

from moorline.gateway.projects import fingerprints, same_work
from moorline.gateway.projects.probe import probe
from moorline.records import Fingerprints
from moorline.store.registry import Folder, Project, Registry


def counterparts(theirs: Registry, ours: Registry) -> dict[str, Project]:
    """Maps their projects' ids to our projects. No two of theirs get the same one.

    A project that came here before has its id. Where clones of one remote were split, namesakes
    are paired first, and then the oldest projects, from which the others were split off.
    """
    their_names = {project.id: project.name for project in theirs.projects()}
    our_projects = {project.id: project for project in ours.projects()}
    matches = {id: our_projects[id] for id in their_names if id in our_projects}

    our_folders = [
        folder._replace(fingerprints=same_work.latest(folder)) for folder in ours.folders()
    ]
    namesakes: list[tuple[str, Project]] = []
    others: list[tuple[str, Project]] = []
    for there, here in product(theirs.folders(), our_folders):
        if _is_same_work(there.fingerprints, here):
            project = our_projects[here.project]
            pairs = namesakes if project.name == their_names[there.project] else others
            pairs.append((there.project, project))
    for their_id, project in namesakes + others:
        if their_id not in matches and project not in matches.values():
            matches[their_id] = project
    return matches


def _is_same_work(theirs: Fingerprints, here: Folder) -> bool:
    ours = here.fingerprints
    if same_work.share_a_home(ours, theirs) or same_work.share_a_home(theirs, ours):
        return True
    if not same_work.have_one_remote(ours, theirs):
        return False
    if not ours.commits and not theirs.commits:
        return True  # a remote that has given them nothing is no starter
    if not set(ours.work).isdisjoint(theirs.commits):
        return True
    return here.present and fingerprints.has_any(probe(here.path), theirs.work)
