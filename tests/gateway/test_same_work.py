"""Folders share a memory only on evidence that they hold the same work. Git is real."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.gateway.test_identity import commit, started
from tests.gateway.test_merge import backup_of, merge
from tests.support.transcripts import Claude
from tests.support.world import World


def remember(world, folder, title):
    with world.open(folder) as memory:
        memory.notes.save(title, "x")


def titles(world, folder):
    with world.open(folder) as memory:
        return sorted(note.title for note in memory.notes.list())


def told(world, folder):
    return world.reply(cwd=folder).get("systemMessage", "")


def clone(world, source, name, *options):
    world.git("clone", *options, source, world.home / name)
    return world.home / name


@pytest.fixture
def starter(world):
    return f"file://{clone(world, started(world, 'source'), 'starter.git', '--bare')}"


def own_server(world, name):
    world.git("init", "--bare", world.home / f"{name}.git")
    return f"file://{world.home}/{name}.git"


def as_cloned(world, folder):
    pass


def without_remote(world, folder):
    world.git("remote", "remove", "origin", cwd=folder)


def with_own_origin(world, folder):
    server = own_server(world, f"server{len(list(world.home.iterdir()))}")
    world.git("remote", "set-url", "origin", server, cwd=folder)
    world.git("push", "origin", "HEAD:work", cwd=folder)


def with_second_remote(world, folder):
    server = own_server(world, f"server{len(list(world.home.iterdir()))}")
    world.git("remote", "add", "mine", server, cwd=folder)
    world.git("push", "mine", "HEAD", cwd=folder)


@pytest.mark.parametrize("path", ["beta", "alpha"])
@pytest.mark.parametrize("setup", [as_cloned, without_remote, with_own_origin, with_second_remote])
def test_two_clones_of_a_starter_are_apart_and_the_user_is_told(world, starter, setup, path):
    alpha = clone(world, starter, "alpha")
    remember(world, alpha, "Of alpha")
    setup(world, commit(world, alpha, "Alpha's work"))
    Claude(world, cwd=alpha).user("The walrus is alpha's").save()
    assert titles(world, alpha) == ["Of alpha"]
    if path == "alpha":
        shutil.rmtree(alpha)
    beta = clone(world, starter, path)
    setup(world, beta)
    assert "run: moorline project link alpha" in told(world, beta)
    with world.open(beta) as memory:
        assert (memory.notes.list(), list(memory.history.events())) == ([], [])


def test_a_starter_that_was_written_here_gives_its_clones_nothing(world):
    starter = started(world, "starter")
    remember(world, starter, "Of the starter")
    alpha = clone(world, starter, "alpha")
    without_remote(world, alpha)
    shutil.rmtree(starter)
    assert titles(world, commit(world, alpha, "Alpha's work")) == []


@pytest.mark.parametrize("options", [(), ("--depth=1",)])
@pytest.mark.parametrize("remote", ["origin", "mine"])
def test_a_clone_of_where_the_work_was_pushed_has_the_memory(world, starter, remote, options):
    app, server = clone(world, starter, "app"), own_server(world, "own")
    remember(world, app, "Kept")
    world.git("config", f"remote.{remote}.url", server, cwd=app)
    world.git("config", f"remote.{remote}.fetch", f"refs/heads/*:refs/remotes/{remote}/*", cwd=app)
    world.git("push", remote, "HEAD", cwd=commit(world, app, "After moorline's last run"))
    second = clone(world, server, "second", *options)
    assert "moorline project new" in told(world, second)
    assert titles(world, second) == ["Kept"]
    assert titles(world, clone(world, starter, "beta")) == []


def test_a_push_is_remembered_when_its_branch_and_its_clone_are_gone(world, starter):
    app = commit(world, clone(world, starter, "app"), "Squashed in the end")
    world.git("push", "origin", "HEAD:review/one", cwd=app)
    remember(world, app, "Kept")
    world.git("push", "origin", ":review/one", cwd=app)
    for _ in range(2):
        assert titles(world, app) == ["Kept"]
        shutil.rmtree(app)
        clone(world, starter, "app")
    assert titles(world, app) == ["Kept"]


def test_a_clone_that_holds_the_projects_own_commit_shows_a_push_that_was_not_seen(world, starter):
    app = commit(world, clone(world, starter, "app"), "Ours")
    remember(world, app, "Kept")
    world.git("push", cwd=app)
    shutil.rmtree(app)
    assert titles(world, clone(world, starter, "app")) == ["Kept"]


def test_a_fix_that_was_pushed_upstream_does_not_make_the_starter_the_projects(world, starter):
    alpha = commit(world, clone(world, starter, "alpha"), "A fix")
    world.git("remote", "rename", "origin", "upstream", cwd=alpha)
    world.git("remote", "add", "origin", own_server(world, "own"), cwd=alpha)
    for remote in ("origin", "upstream"):
        world.git("push", remote, "HEAD", cwd=alpha)
    remember(world, alpha, "Of alpha")
    assert titles(world, clone(world, starter, "beta")) == []


def plain(world, name="work"):
    return world.write(f"{name}/plan.txt", "A plan").parent


@pytest.mark.parametrize("successor", ["folder", "repository", "clone", "clone into it"])
def test_what_takes_a_plain_folders_path_inherits_nothing(world, starter, successor):
    folder = plain(world)
    remember(world, folder, "Old")
    Claude(world, cwd=folder).user("Said in the old folder").save()
    (folder / "plan.txt").unlink()
    if successor != "clone into it":
        folder.rmdir()
        folder.mkdir()
    if successor == "repository":
        world.repository("work")
    elif successor != "folder":
        clone(world, starter, "work")
    assert "run: moorline project link work" in told(world, folder)
    with world.open(folder) as memory:
        assert (memory.notes.list(), list(memory.history.events())) == ([], [])


def test_a_plain_folder_stays_its_project_whatever_becomes_of_its_files(world, starter):
    folder = plain(world)
    remember(world, folder, "Kept")
    (folder / "plan.txt").unlink()
    assert titles(world, folder) == ["Kept"]
    assert titles(world, clone(world, starter, "work")) == ["Kept"]


def copy_to(folder, target):
    """As a container's volume or another disk has it: new inodes, and the same times."""
    copy = shutil.copytree(folder, folder.with_name("in transit"))
    shutil.rmtree(folder)
    return copy.rename(target)


def test_the_same_work_under_new_inodes_keeps_its_memory(world, starter):
    for folder in (plain(world), clone(world, starter, "app"), started(world, "own")):
        remember(world, folder, folder.name)
        assert titles(world, copy_to(folder, folder)) == [folder.name]
    assert titles(world, copy_to(folder, world.home / "other disk")) == ["own"]


def test_two_copies_of_a_template_at_one_path_are_apart(world):
    template = started(world, "template")
    app = commit(world, shutil.copytree(template, world.home / "app"), "The first app")
    remember(world, app, "Of the first")
    shutil.rmtree(app)
    assert titles(world, shutil.copytree(template, app)) == []


def test_a_repository_from_a_template_with_no_description_is_known_and_followed(world):
    app = world.home / "app"
    world.git("init", "--template=", app)
    remember(world, commit(world, app, "First"), "Kept")
    world.git("commit", "--amend", "--allow-empty", "-m", "Reworded", cwd=app)
    world.git("remote", "add", "origin", "https://example.com/app", cwd=app)
    assert titles(world, app) == ["Kept"]
    world.git("remote", "set-url", "origin", "https://example.com/renamed", cwd=app)
    assert titles(world, app.rename(world.home / "moved")) == ["Kept"]


def test_a_push_from_a_worktree_is_found_among_many_branches(world, starter):
    app = clone(world, starter, "app")
    refspecs = [f"HEAD:refs/remotes/origin/theirs{number}" for number in range(300)]
    world.git("fetch", "origin", *refspecs, cwd=app)
    world.git("worktree", "add", world.home / "topic", cwd=app)
    world.git("push", "-u", "origin", "topic", cwd=world.home / "topic")
    remember(world, app, "Kept")
    assert titles(world, clone(world, starter, "second")) == ["Kept"]


def test_folders_that_the_last_release_marked_keep_their_projects(world, starter):
    described = clone(world, starter, "app")
    folders = [described, clone(world, starter, "undescribed", "--template="), plain(world)]
    for folder in folders:
        remember(world, folder, folder.name)
    status = (described / ".git/description").stat()
    with closing(sqlite3.connect(world.data / "registry.db")) as registry, registry:
        registry.execute("UPDATE folders SET birth = '', pushed = '', work = ''")
        birth = f"{status.st_ino}:{status.st_mtime_ns}"
        sql = "UPDATE folders SET birth = ?, remote = 'hashed another way' WHERE path = ?"
        registry.execute(sql, (birth, str(described)))
    assert [titles(world, folder) for folder in folders] == [["app"], ["undescribed"], ["work"]]


@pytest.fixture
def laptop(tmp_path):
    other = World(tmp_path / "laptop")
    other.policy("allow_scripts = true")
    other.project = other.repository("shop")
    return other


@pytest.mark.parametrize("pusher", ["nobody", "desk", "laptop"])
def test_merge_pairs_two_clones_only_if_one_has_pushed(scripted, laptop, starter, pusher):
    desk = scripted
    clones = {"desk": clone(desk, starter, "app"), "laptop": clone(laptop, starter, "app")}
    if pusher in clones:
        desk.git("push", "origin", "HEAD:work", cwd=clones[pusher])
    remember(desk, clones["desk"], "Desk")
    remember(laptop, clones["laptop"], "Laptop")
    merge(desk, backup_of(laptop))
    assert titles(desk, clones["desk"]) == (["Desk", "Laptop"] if pusher in clones else ["Desk"])


@pytest.mark.parametrize(("name", "gains"), [("app", "app"), ("client", "client"), ("x", "app")])
def test_merge_never_maps_two_projects_to_one(scripted, laptop, starter, name, gains):
    desk, app = scripted, clone(laptop, starter, "app")
    laptop.git("push", "origin", "HEAD:work", cwd=app)
    remember(laptop, app, "app")
    client = clone(laptop, starter, "client")
    laptop.run("project", "new", cwd=client)
    laptop.git("push", "origin", "HEAD:client", cwd=client)
    remember(laptop, client, "client")
    here = clone(desk, starter, name)
    assert titles(desk, here) == []
    for _ in range(2):
        merge(desk, backup_of(laptop))
        merge(laptop, backup_of(desk))
        assert titles(desk, here) == [gains]
        assert (titles(laptop, app), titles(laptop, client)) == (["app"], ["client"])
    assert titles(laptop, clone(laptop, starter, "third")) == []
