"""Rule 3. A request is bound twice, by its folder and by its session, and the two must agree."""

import os
import re
from pathlib import Path

from moorline.errors import Refused
from moorline.gateway.policy import Policy
from moorline.gateway.probe import Tree, probe, worktrees
from moorline.hosts import HOSTS
from moorline.hosts.base import is_storable
from moorline.records import Origin, Transcript
from moorline.store.registry import Project, Registry


def tree_of(folder: str) -> Tree:
    """The probe, for a folder that can be a project."""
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


def project_at(tree: Tree, registry: Registry, policy: Policy) -> Project:
    if not policy.admits(tree.root):
        raise Refused(
            "binding",
            f"{tree.root} is not on the policy's allow-list",
            "Add it to `allow` in the policy",
        )
    name = re.sub(r"[^\w.-]+", "-", os.path.basename(tree.root))[:40].strip("-") or "root"
    project = registry.at(tree.root) or registry.register(tree.root, name)
    if tree.top != tree.root:
        registry.remember_worktree(tree.top, tree.root)
    return project


class Binding:
    """Decides which sessions are one project's."""

    def __init__(self, project: Project, registry: Registry, policy: Policy) -> None:
        self._project, self._registry, self._policy = project, registry, policy

    def folders(self) -> list[str]:
        """Everywhere that this project's sessions may have been launched."""
        live = [top for root in self._project.folders for top in worktrees(root)]
        return list(
            dict.fromkeys(
                [*self._project.folders, *live, *self._registry.worktrees(self._project.id)]
            )
        )

    def root_of(self, folder: str) -> str:
        """A folder that is gone, as worktrees often are, is placed as it was last probed."""
        if not os.path.isabs(folder):
            return ""
        for path in map(
            str, (Path(os.path.realpath(folder)), *Path(os.path.realpath(folder)).parents)
        ):
            if os.path.exists(path):
                break
            if root := self._registry.worktree_root(path) or (self._registry.at(path) and path):
                return root
        return probe(folder).root

    def _owner(self, transcript: Transcript, origin: Origin) -> str:
        recorded = self._registry.owner(transcript.host, origin.parent or transcript.session)
        return recorded or self.root_of(origin.folder)

    def owns(self, transcript: Transcript, origin: Origin) -> bool:
        root = self._owner(transcript, origin)
        if root not in self._project.folders or self._policy.excludes(
            os.path.realpath(origin.folder or root)
        ):
            return False
        if not origin.parent and not self._registry.owner(transcript.host, transcript.session):
            self._registry.own(transcript.host, transcript.session, root)
        return True

    def adopt(self, transcript: Transcript, origin: Origin) -> None:
        """Take a file that the user named, unless it belongs to another folder on this machine."""
        root = self._owner(transcript, origin)
        if root not in self._project.folders and not (
            os.path.exists(root) or self._registry.at(root)
        ):
            self._registry.own(
                transcript.host, origin.parent or transcript.session, self._project.folders[0]
            )
        elif not self.owns(transcript, origin):
            raise Refused(
                "binding",
                f"{transcript.path} belongs to {root}",
                "Run `moorline sync` in that folder",
            )

    def agree(self, host: str, session: str, transcript: Transcript | None) -> None:
        """Refuse a session that began in another project.

        One that is unknown leaves the folder to bind alone.
        """
        root = self._registry.owner(host, session)
        try:
            origin = HOSTS[host].origin(transcript) if transcript and not root else None
        except OSError:
            origin = None
        root = root or (self._owner(transcript, origin) if transcript and origin else "")
        if root and root not in self._project.folders:
            raise Refused(
                "binding",
                f"This session began in {root}, which is not in project {self._project.name}",
                "Resume it there, or start a new session here. If the "
                "project has moved, run `moorline doctor`",
            )
