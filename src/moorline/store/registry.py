"""registry.db records which folders and sessions belong to which project."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from moorline.limits import LOCK_SECONDS
from moorline.records import Caller, Fingerprints
from moorline.store.database import Database, Format, statements
from moorline.text.budget import fingerprint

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
_TO_VERSION_2 = statements(
    "ALTER TABLE folders RENAME TO old_folders",
    """CREATE TABLE folders (path TEXT NOT NULL, project TEXT NOT NULL, inode TEXT NOT NULL,
        present INTEGER NOT NULL DEFAULT 1, since REAL NOT NULL DEFAULT 0,
        birth TEXT NOT NULL DEFAULT '', remote TEXT NOT NULL DEFAULT '',
        commits TEXT NOT NULL DEFAULT '', PRIMARY KEY (path, project))""",
    "INSERT INTO folders (path, project, inode) SELECT * FROM old_folders ORDER BY rowid",
    "DROP TABLE old_folders",
    "CREATE UNIQUE INDEX one_project_at_a_path ON folders (path) WHERE present",
    "CREATE INDEX folders_of_projects ON folders (project)",
    "CREATE INDEX worktrees_of_roots ON worktrees (root)",
    "ALTER TABLE projects ADD COLUMN notice TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE owners ADD COLUMN project TEXT NOT NULL DEFAULT ''",
    "UPDATE owners SET project = coalesce((SELECT project FROM folders WHERE path = root), '')",
    """CREATE TABLE starts (host TEXT NOT NULL, session TEXT NOT NULL, root TEXT NOT NULL,
        project TEXT NOT NULL, time REAL NOT NULL, PRIMARY KEY (host, session, root))""",
    "CREATE INDEX starts_of_projects ON starts (project, time)",
    "ALTER TABLE deliveries ADD COLUMN launched TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE deliveries ADD COLUMN folder TEXT NOT NULL DEFAULT ''",
    "CREATE INDEX deliveries_by_process ON deliveries (process)",
)
_TO_VERSION_3 = statements(
    "ALTER TABLE folders ADD COLUMN pushed TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE folders ADD COLUMN work TEXT NOT NULL DEFAULT ''",
    """CREATE TABLE switches (project TEXT NOT NULL, time REAL NOT NULL, state TEXT NOT NULL,
        PRIMARY KEY (project, time))""",
    """CREATE TABLE arrivals (host TEXT NOT NULL, session TEXT NOT NULL, project TEXT NOT NULL,
        PRIMARY KEY (host, session, project))""",
)
FORMAT = Format(
    application_id=0x6D6C7267,  # "mlrg"
    precious=True,
    migrations=(_TO_VERSION_1, _TO_VERSION_2, _TO_VERSION_3),
)


class Project(NamedTuple):
    id: str
    name: str
    off: bool
    folders: tuple[str, ...]


class Folder(NamedTuple):
    """A folder is a path at which a project is or was. Projects may take turns at one path."""

    path: str
    project: str
    inode: str = ""
    present: bool = True
    since: float = 0.0  # when it took the path over from another project
    fingerprints: Fingerprints = Fingerprints()


class Owner(NamedTuple):
    project: str
    root: str  # the folder in which the session began


class Delivery(NamedTuple):
    """A delivery is the session that the hook last served in one process of a host, and where."""

    host: str
    session: str
    folder: str


class Registry(Database):
    def __init__(self, path: Path, wait: float = LOCK_SECONDS) -> None:
        super().__init__(path, FORMAT, wait)

    def _projects(self, where: str, *parameters: object) -> list[Project]:
        rows = self.rows(f"SELECT id, name, off FROM projects {where} ORDER BY name", *parameters)
        paths = "SELECT path FROM folders WHERE project = ? ORDER BY rowid"
        return [
            Project(id, name, bool(off), tuple(self.column(paths, id))) for id, name, off in rows
        ]

    def projects(self) -> list[Project]:
        return self._projects("")

    def at(self, root: str) -> Project | None:
        """Returns the project that was last seen at a path."""
        where = "WHERE id = (SELECT project FROM folders WHERE path = ? AND present)"
        return next(iter(self._projects(where, root)), None)

    def named(self, name: str) -> Project | None:
        return next(iter(self._projects("WHERE name = ? OR id = ?", name, name)), None)

    def _folders(self, where: str, *parameters: object) -> list[Folder]:
        rows = self.rows(
            "SELECT path, project, inode, present, since, birth, remote, commits, pushed, work "
            f"FROM folders {where} ORDER BY rowid",
            *parameters,
        )
        folders = []
        for path, project, inode, present, since, birth, remote, *lists in rows:
            commits, pushed, work = (tuple(words.split()) for words in lists)
            fingerprints = Fingerprints(birth, remote, commits, pushed, work)
            folders.append(Folder(path, project, inode, bool(present), since, fingerprints))
        return folders

    def folders(self) -> list[Folder]:
        return self._folders("")

    def folders_of(self, project: str) -> list[Folder]:
        return self._folders("WHERE project = ?", project)

    def folder(self, path: str) -> Folder | None:
        return next(iter(self._folders("WHERE path = ? AND present", path)), None)

    def create(self, name: str, notice: str = "") -> str:
        """Returns the id of a new project, which has no folder yet. A name that is taken gets a
        number.
        """
        id, number, free_name = os.urandom(8).hex(), 1, name
        while self.named(free_name):
            number += 1
            free_name = f"{name}-{number}"
        self.run("INSERT INTO projects VALUES (?, ?, 0, ?)", id, free_name, notice)
        return id

    def take_notice(self, project: str) -> str:
        """Returns what the user has yet to be told about a project. It is given once."""
        notice: str = self.value("SELECT notice FROM projects WHERE id = ?", project)
        if notice:
            with self.if_free():
                self.leave_notice(project, "")
        return notice

    def leave_notice(self, project: str, notice: str) -> None:
        self.run("UPDATE projects SET notice = ? WHERE id = ?", notice, project)

    def place(self, folder: Folder) -> None:
        """Records a folder. A project that was present at the same path gives way."""
        row = folder._asdict() | folder.fingerprints._asdict()
        for name in ("commits", "pushed", "work"):
            row[name] = " ".join(row[name])
        with self.transaction():
            if folder.present:
                sql = "UPDATE folders SET present = 0 WHERE path = ? AND project != ?"
                self.run(sql, folder.path, folder.project)
            self.many(
                "INSERT INTO folders VALUES (:path, :project, :inode, :present, :since, :birth, "
                ":remote, :commits, :pushed, :work) ON CONFLICT (path, project) DO UPDATE SET "
                "inode = :inode, present = :present, since = :since, birth = :birth, "
                "remote = :remote, commits = :commits, pushed = :pushed, work = :work",
                [row],
            )

    def hand_over(self, path: str, old: str, new: str) -> None:
        """Take a folder from one project, and give the sessions that began there to another."""
        self.run("DELETE FROM folders WHERE path = ? AND project = ?", path, old)
        for table in ("owners", "starts"):
            self.run(
                f"UPDATE {table} SET project = ? WHERE root = ? AND project = ?", new, path, old
            )

    def carry_over(self, newer: "Registry") -> None:
        """Take the projects and restrictions of the registry that this backup is to replace."""
        with self.transaction():
            for project in newer.projects():
                self.adopt(project, newer.folders_of(project.id))
                still_granted = {owner.id for owner in newer.granted(project.id)}
                for owner in self.granted(project.id):
                    if owner.id not in still_granted:
                        self.revoke(project.id, owner.id)
                if project.off:
                    # In the backup, its folders may be another project's.
                    for same in filter(None, [project, *map(self.at, project.folders)]):
                        self.switch(same.id, off=True)
            switches = newer.rows("SELECT * FROM switches")
            self.many("INSERT OR IGNORE INTO switches VALUES (?, ?, ?)", switches)

    def adopt(self, project: Project, folders: Iterable[Folder]) -> None:
        """Take in a project from another registry. No project here gives way to it."""
        with self.transaction():
            name = f"{project.name}-{project.id[:4]}" if self.named(project.name) else project.name
            sql = "INSERT OR IGNORE INTO projects VALUES (?, ?, ?, '')"
            self.run(sql, project.id, name, project.off)
            for folder in folders:
                holder = self.folder(folder.path)
                if not holder:
                    self.place(folder)
                elif (
                    holder.project != project.id
                    and holder.fingerprints.birth != folder.fingerprints.birth
                ):
                    self.place(folder._replace(present=False))

    def adopt_from_afar(self, project: Project, folders: Iterable[Folder]) -> None:
        """Take in another machine's project, whose paths bind nothing until a clone matches."""
        self.adopt(project, ())
        for folder in folders:
            fingerprints = folder.fingerprints._replace(birth="")
            self.place(Folder(folder.path, project.id, present=False, fingerprints=fingerprints))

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
            "SELECT w.path FROM folders f JOIN worktrees w ON f.path = root WHERE project = ?",
            project,
        )

    def grant(self, reader: str, owner: str) -> None:
        self.run("INSERT OR IGNORE INTO grants VALUES (?, ?)", reader, owner)

    def revoke(self, reader: str, owner: str) -> None:
        self.run("DELETE FROM grants WHERE reader = ? AND owner = ?", reader, owner)

    def granted(self, reader: str) -> list[Project]:
        return self._projects("WHERE id IN (SELECT owner FROM grants WHERE reader = ?)", reader)

    def owner(self, host: str, session: str) -> Owner | None:
        sql = "SELECT project, root FROM owners WHERE host = ? AND session = ?"
        return next(map(Owner._make, self.rows(sql, host, session)), None)

    def own(self, host: str, session: str, owner: Owner) -> None:
        sql = "INSERT OR IGNORE INTO owners (host, session, project, root) VALUES (?, ?, ?, ?)"
        self.run(sql, host, session, *owner)

    def arrives(self, host: str, session: str, project: str) -> bool:
        """Record that a session has come from another project. Only the first call is true."""
        sql = "INSERT OR IGNORE INTO arrivals VALUES (?, ?, ?) RETURNING 1"
        return bool(self.rows(sql, host, session, project))

    def arrivals(self, project: str) -> list[tuple[str, str]]:
        """Returns the host and name of each session that has come from another project."""
        return self.rows("SELECT host, session FROM arrivals WHERE project = ?", project)

    def started_in(self, host: str, session: str, root: str) -> str | None:
        """Returns the project that was at `root` when the hook served this session there."""
        sql = "SELECT project FROM starts WHERE host = ? AND session = ? AND root = ?"
        project: str | None = self.value(sql, host, session, root)
        return project

    def first_start(self, host: str, session: str) -> Owner | None:
        """Returns where the hook first served this session, if it did."""
        sql = "SELECT project, root FROM starts WHERE host = ? AND session = ? ORDER BY time"
        return next(map(Owner._make, self.rows(sql, host, session)), None)

    def newest_starts(self, project: str, limit: int) -> list[tuple[str, str]]:
        """Returns the host and session of each of the newest starts."""
        sql = "SELECT host, session FROM starts WHERE project = ? ORDER BY time DESC LIMIT ?"
        return self.rows(sql, project, limit)

    def last_served(self, project: str, limit: int) -> list[str]:
        """Returns the sessions that the hook served most recently, whether new or resumed."""
        sql = "SELECT session FROM deliveries WHERE project = ? ORDER BY time DESC LIMIT ?"
        return self.column(sql, project, limit)

    def record_delivery(self, owner: Owner, caller: Caller, time: float) -> None:
        with self.transaction():
            start = {"project": owner.project, "host": caller.host, "session": caller.session}
            self.insert(
                "deliveries",
                "REPLACE",
                **start,
                time=time,
                process=caller.process,
                launched=fingerprint(caller.launched),
                folder=caller.folder,
            )
            self.insert("starts", "INSERT OR IGNORE", **start, time=time, root=owner.root)

    def last_delivery_to(self, caller: Caller) -> Delivery | None:
        """Returns the last delivery, in any project. A process id is used again, so the launch
        folder must agree too.
        """
        rows = self.rows(
            "SELECT host, session, folder FROM deliveries WHERE process = ? AND process > 0 "
            "AND launched = ? ORDER BY time DESC",
            caller.process,
            fingerprint(caller.launched),
        )
        return next(map(Delivery._make, rows), None)

    def served(self, project: str, process: int) -> tuple[str, str]:
        """Returns the host and session that the hook last served in this process."""
        sql = (
            "SELECT host, session FROM deliveries WHERE project = ? AND "
            "process = ? AND process > 0 ORDER BY time DESC"
        )
        return next(iter(self.rows(sql, project, process)), ("", ""))

    def processes_serving(self, project: str, host: str, session: str) -> list[int]:
        """Returns the host's processes in which the hook last served this session."""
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
