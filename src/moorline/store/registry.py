"""registry.db: which folders and sessions belong to which project."""

import os
from pathlib import Path
from typing import NamedTuple

from moorline.limits import LOCK_SECONDS
from moorline.store.database import Database, Format, statements

_TO_VERSION_1 = statements(
    """CREATE TABLE projects (id TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE,
        off INTEGER NOT NULL DEFAULT 0)""",
    "CREATE TABLE folders (path TEXT PRIMARY KEY, project TEXT NOT NULL, inode TEXT NOT NULL)",
    "CREATE TABLE worktrees (path TEXT PRIMARY KEY, root TEXT NOT NULL)",
    "CREATE TABLE grants (reader TEXT NOT NULL, owner TEXT NOT NULL, PRIMARY KEY (reader, owner))",
    """CREATE TABLE owners (host TEXT NOT NULL, session TEXT NOT NULL, root TEXT NOT NULL,
        PRIMARY KEY (host, session))""",
    """CREATE TABLE deliveries (project TEXT NOT NULL, host TEXT NOT NULL,
        process INTEGER NOT NULL, session TEXT NOT NULL, time REAL NOT NULL,
        PRIMARY KEY (project, host, process))""",
)
FORMAT = Format(
    application_id=0x6D6C7267,  # "mlrg"
    precious=True,
    migrations=(_TO_VERSION_1,),
)


class Project(NamedTuple):
    id: str
    name: str
    off: bool
    folders: tuple[str, ...]


class Registry(Database):
    def __init__(self, path: Path, wait: float = LOCK_SECONDS) -> None:
        super().__init__(path, FORMAT, wait)

    def _projects(self, where: str, *parameters: object) -> list[Project]:
        return [
            Project(
                id,
                name,
                bool(off),
                tuple(self.column("SELECT path FROM folders WHERE project = ?", id)),
            )
            for id, name, off in self.rows(
                f"SELECT id, name, off FROM projects {where} ORDER BY name", *parameters
            )
        ]

    def projects(self) -> list[Project]:
        return self._projects("")

    def at(self, root: str) -> Project | None:
        return next(
            iter(self._projects("WHERE id = (SELECT project FROM folders WHERE path = ?)", root)),
            None,
        )

    def named(self, name: str) -> Project | None:
        return next(iter(self._projects("WHERE ? IN (name, id)", name)), None)

    def register(self, root: str, name: str) -> Project:
        """The project at `root`, made if there is none. A name that is taken gets a number."""
        with self.transaction():
            if not (project := self.at(root)):
                taken = set(self.column("SELECT name FROM projects"))
                names = (
                    f"{name}-{number}" if number > 1 else name
                    for number in range(1, len(taken) + 2)
                )
                project = Project(
                    os.urandom(8).hex(), next(n for n in names if n not in taken), False, (root,)
                )
                self.run("INSERT INTO projects (id, name) VALUES (?, ?)", project.id, project.name)
                self.link(root, project.id)
        return project

    def carry_over(self, newer: "Registry") -> None:
        """Take the projects and restrictions of the registry that this backup is to replace."""
        with self.transaction():
            for project in newer.projects():
                self.adopt(project)
                still_granted = {owner.id for owner in newer.granted(project.id)}
                for owner in self.granted(project.id):
                    if owner.id not in still_granted:
                        self.revoke(project.id, owner.id)
                if project.off:
                    # In the backup, its folders may be another project's.
                    for same in filter(None, [project, *map(self.at, project.folders)]):
                        self.switch(same.id, off=True)

    def adopt(self, project: Project) -> None:
        """Take in a project from another registry, with those of its folders that no project here
        has.
        """
        with self.transaction():
            name = f"{project.name}-{project.id[:4]}" if self.named(project.name) else project.name
            self.run(
                "INSERT OR IGNORE INTO projects VALUES (?, ?, ?)", project.id, name, project.off
            )
            for folder in project.folders:
                if not self.at(folder):
                    self.link(folder, project.id)

    def link(self, root: str, project: str) -> None:
        self.run("INSERT OR REPLACE INTO folders VALUES (?, ?, ?)", root, project, inode(root))

    def seen_as(self, inode: str) -> list[str]:
        """Registered folders that had this inode: a rename keeps it."""
        return self.column("SELECT path FROM folders WHERE inode = ?", inode)

    def switch(self, project: str, *, off: bool) -> None:
        self.run("UPDATE projects SET off = ? WHERE id = ?", off, project)

    def remember_worktree(self, path: str, root: str) -> None:
        if self.worktree_root(path) != root:
            self.run("INSERT OR REPLACE INTO worktrees VALUES (?, ?)", path, root)

    def worktree_root(self, path: str) -> str | None:
        root: str | None = self.value("SELECT root FROM worktrees WHERE path = ?", path)
        return root

    def worktrees(self, project: str) -> list[str]:
        return self.column(
            "SELECT w.path FROM worktrees w JOIN folders f ON f.path = root WHERE project = ?",
            project,
        )

    def grant(self, reader: str, owner: str) -> None:
        self.run("INSERT OR IGNORE INTO grants VALUES (?, ?)", reader, owner)

    def revoke(self, reader: str, owner: str) -> None:
        self.run("DELETE FROM grants WHERE reader = ? AND owner = ?", reader, owner)

    def granted(self, reader: str) -> list[Project]:
        return self._projects("WHERE id IN (SELECT owner FROM grants WHERE reader = ?)", reader)

    def owner(self, host: str, session: str) -> str | None:
        """The root folder in which a session began.

        Its project is looked up, so that a link carries it along.
        """
        root: str | None = self.value(
            "SELECT root FROM owners WHERE host = ? AND session = ?", host, session
        )
        return root

    def own(self, host: str, session: str, root: str) -> None:
        self.run("INSERT OR IGNORE INTO owners VALUES (?, ?, ?)", host, session, root)

    def record_delivery(
        self, project: str, host: str, process: int, session: str, time: float
    ) -> None:
        self.run(
            "INSERT OR REPLACE INTO deliveries VALUES (?, ?, ?, ?, ?)",
            project,
            host,
            process,
            session,
            time,
        )

    def served(self, project: str, process: int) -> tuple[str, str]:
        """The host and session that the hook last served in this process."""
        sql = (
            "SELECT host, session FROM deliveries WHERE project = ? AND "
            "process = ? AND process > 0 ORDER BY time DESC"
        )
        return next(iter(self.rows(sql, project, process)), ("", ""))

    def processes_serving(self, project: str, host: str, session: str) -> list[int]:
        """The host's processes in which the hook last served this session."""
        sql = "SELECT process FROM deliveries WHERE project = ? AND host = ? AND session = ?"
        return [process for (process,) in self.rows(sql, project, host, session) if process]

    def last_delivery(self, host: str) -> float:
        return self.value("SELECT max(time) FROM deliveries WHERE host = ?", host) or 0.0


def inode(folder: str) -> str:
    try:
        status = os.stat(folder)
    except OSError:
        return ""
    return f"{status.st_dev}:{status.st_ino}"
