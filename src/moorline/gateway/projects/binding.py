"""This module enforces rule 3.

A request is bound twice, by its folder and by its session, and the two must agree.
"""

import os
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from moorline.errors import Refused
from moorline.gateway.policy import Policy
from moorline.gateway.projects import fingerprints, identity, off, off_runs
from moorline.gateway.projects.probe import Tree, probe, worktrees
from moorline.home import OFF_VARIABLE, Home
from moorline.hosts import HOSTS
from moorline.hosts.base import is_storable
from moorline.records import Claim, Origin, Period, Transcript
from moorline.store.registry import Owner, Project, Registry

_ON_ARRIVAL = (
    "Session {session} came here from another project, and its agent still knows what was said "
    "there. What it repeats here is archived here, and its summaries are no longer archived. To "
    "keep projects apart, use /clear after /cd. To erase it here: moorline forget session {session}"
)
_SESSION_CHARS = 8  # as `moorline sessions` shows an id


def tree_of(folder: str) -> Tree:
    """Returns the folder's repository, or refuses a folder that cannot be a project."""
    if not os.path.isdir(folder):
        raise Refused(
            "binding", f"{folder[:300]} is not a folder", "Run moorline from the project's folder"
        )
    real, tree = os.path.realpath(folder), probe(folder)
    if not is_storable(real + tree.root):
        raise Refused("binding", f"The path {real!a} is not UTF-8", "Rename the folder")
    plugins = [os.path.realpath(host.home() / "plugins") for host in HOSTS.values()]
    if any(Path(real).is_relative_to(folder) for folder in plugins) or (
        os.path.isdir(f"{tree.top}/.codex-plugin") and not os.path.lexists(f"{tree.top}/.git")
    ):
        raise Refused(
            "binding",
            f"{real} is a plugin's folder, not a project",
            "Start the agent in the project's folder",
        )
    return tree


def check_admitted(tree: Tree, policy: Policy) -> None:
    if not policy.admits(tree.root):
        cause = f"{tree.root} is not on the policy's allow-list"
        raise Refused("binding", cause, "Add it to `allow` in the policy")


def root_of(folder: str, registry: Registry) -> str:
    """A folder that is gone, as worktrees often are, is placed as it was last probed."""
    if not os.path.isabs(folder):
        return ""
    real = Path(os.path.realpath(folder))
    for path in map(str, (real, *real.parents)):
        if os.path.exists(path):
            break
        if root := registry.worktree_root(path):
            return root
        if registry.folder(path):
            return path
    places = probe(folder).places()
    return next(filter(registry.folder, places), places[0])


class Binding:
    """A binding decides which sessions are one project's."""

    def __init__(self, project: Project, registry: Registry, policy: Policy, home: Home) -> None:
        self._project, self._registry, self._policy = project, registry, policy
        self._home = home
        self.root_of = cache(lambda folder: root_of(folder, registry))
        self._is_here_now = cache(self._recognised_at)
        self._is_shut = cache(self._excluded_or_off)
        self._pauses = cache(self._pauses_in)

    def folders(self) -> list[str]:
        """Returns every folder in which this project's sessions may have been launched."""
        live = [top for root in self._project.folders for top in worktrees(root)]
        remembered = self._registry.worktrees(self._project.id)
        return list(dict.fromkeys([*self._project.folders, *live, *remembered]))

    def remotes(self) -> set[str]:
        folders = self._registry.folders_of(self._project.id)
        return {folder.fingerprints.remote for folder in folders} - {""}

    def holds(self, folder: str) -> bool:
        """Returns whether what is done in a folder now is this project's, and may be kept."""
        root = self.root_of(folder)
        return self._is_here_now(root) and not self._is_shut(folder)

    def _excluded_or_off(self, folder: str) -> bool:
        """One worktree or clone may lie under a folder that is off, while the others are on."""
        real = os.path.realpath(folder)
        return self._policy.excludes(real) or bool(
            off.from_above(real, self._project, self._registry)
        )

    def _pauses_in(self, folder: str) -> tuple[Period, ...]:
        periods = set()
        for path in {os.path.realpath(folder), self.root_of(folder)} - {""}:
            periods.update(off.pauses(path, self._project, self._registry))
        return tuple(periods)

    def _recognised_at(self, root: str) -> bool:
        holder = self._registry.folder(root)
        if not holder or holder.project != self._project.id:
            return False
        if not os.path.exists(root):
            return True
        try:  # another repository may have come, and have asked for no memory yet
            found = identity.recognise(probe(root), self._registry).project
        except Refused:
            return False
        return found is not None and found.id == self._project.id

    def _owner(self, transcript: Transcript, origin: Origin) -> Owner:
        """Its `project` is empty if the session is not known to be any project's."""
        host, session = transcript.host, origin.parent or transcript.session
        if recorded := self._registry.owner(host, session):
            return recorded
        if not origin.folder and (served := self._registry.first_start(host, session)):
            return served
        root = self.root_of(origin.folder)
        if project := self._registry.started_in(host, session, root):
            return Owner(project, root)
        holder = self._registry.folder(root)
        if holder and holder.project != self._project.id and root not in self._project.folders:
            return Owner(holder.project, root)
        if holder and transcript.modified > holder.since and self._is_here_now(root):
            return Owner(self._project.id, root)
        in_doubt = root in self._project.folders or not os.path.exists(root)
        if in_doubt and fingerprints.of_remote(origin.remote) in self.remotes():
            return Owner(self._project.id, root)
        return Owner("", root)

    def _began_here(self, transcript: Transcript, origin: Origin) -> bool:
        owner = self._owner(transcript, origin)
        if owner.project != self._project.id:
            return False
        if not origin.parent and not self._registry.owner(transcript.host, transcript.session):
            self._registry.own(transcript.host, transcript.session, owner)
        return not self._is_shut(origin.folder or owner.root)

    def claim(self, transcript: Transcript, origin: Origin) -> Claim | None:
        """Returns how much of a transcript is this project's, if any is."""
        if off_runs.covers(self._home, transcript, origin):
            return None
        if origin.parent and origin.moved_to:  # a subagent stays where it was started
            if not self.holds(origin.moved_to):
                return None
            return self._claim(transcript, origin.moved_to, from_start=True)
        if self._began_here(transcript, origin):
            return self._claim(transcript, origin.folder, from_start=True)
        if origin.moved_to and self.holds(origin.moved_to):
            return self._claim(transcript, origin.moved_to, from_start=False)
        return None

    def _claim(self, transcript: Transcript, folder: str, *, from_start: bool) -> Claim:
        arrived = partial(self._tell_of_arrival, transcript)
        pauses = self._pauses(folder or self._project.folders[0])
        pauses += tuple(off_runs.periods(self._home, transcript.host, self.root_of(folder)))
        # What was said just after memory was turned off may bear a time from just before.
        step = HOSTS[transcript.host].time_step
        pauses = tuple(Period(pause.began - step, pause.ended) for pause in pauses)
        return Claim(folder, from_start, self.holds, arrived, pauses, transcript.modified)

    def _tell_of_arrival(self, transcript: Transcript) -> None:
        """Nothing can take the other project out of the agent's context, so the user is told."""
        registry, project = self._registry, self._project.id
        notice = _ON_ARRIVAL.format(session=transcript.session[:_SESSION_CHARS])
        with registry.transaction():
            if registry.arrives(transcript.host, transcript.session, project):
                earlier = registry.take_notice(project)
                if earlier and "came here from" not in earlier:
                    notice = f"{earlier}. {notice}"
                registry.leave_notice(project, notice)

    def adopt(self, transcript: Transcript, origin: Origin) -> None:
        """Take a file that the user named, unless it belongs to another folder on this machine."""
        if off_runs.covers(self._home, transcript, origin):
            cause = f"{transcript.path} was run with {OFF_VARIABLE}, and is never archived"
            raise Refused("policy", cause, "Save what you need from it as a note")
        owner = self._owner(transcript, origin)
        is_free = owner.root in self._project.folders or not os.path.exists(owner.root)
        if not owner.project and is_free:
            ours = Owner(self._project.id, self._project.folders[0])
            self._registry.own(transcript.host, origin.parent or transcript.session, ours)
        elif not self.claim(transcript, origin):
            cause = f"{transcript.path} belongs to {owner.root}"
            raise Refused("binding", cause, "Run `moorline sync` in that folder")

    def agree(self, host: str, session: str, find: Callable[[], Transcript | None]) -> None:
        """Refuse a session that is another project's. One that is unknown is left to its folder."""
        owner = self._registry.owner(host, session)
        if owner and owner.project == self._project.id:
            return
        transcript = find()
        try:
            origin = HOSTS[host].origin(transcript) if transcript else None
        except OSError:
            origin = None
        if transcript and origin:
            if origin.moved_to and self.holds(origin.moved_to):
                return
            owner = self._owner(transcript, origin)
        if not owner or not owner.root or owner.project == self._project.id:
            return
        if not owner.project and owner.root in self._project.folders:
            return  # it was last written before this project came to its path
        raise Refused(
            "binding",
            f"This session began in {owner.root}, in another project than {self._project.name}",
            "Resume it there, or start a new session here. If the project has moved, run "
            "`moorline doctor`",
        )
