"""Which project a repository is, with real git."""

import shutil

import pytest

from moorline.gateway.projects import fingerprints
from tests.support.credentials import TOKEN
from tests.support.transcripts import Claude, Codex


def commit(world, folder, message):
    world.git("commit", "--allow-empty", "-m", message, cwd=folder)
    return folder


def started(world, name, remote=""):
    folder = commit(world, world.repository(name), f"The start of {name}")
    if remote:
        world.git("remote", "add", "origin", remote, cwd=folder)
    return folder


def remember(world, folder, title):
    world.run("note", "add", title, "x", cwd=folder)


def titles(world, folder):
    return [note["title"] for note in world.json("note", "list", cwd=folder)["notes"]]


def bare_beside_worktrees(world, pointer=True):
    app = world.home / "app"
    world.git("clone", "--bare", started(world, "source"), app / ".bare")
    if pointer:
        (app / ".git").write_text("gitdir: ./.bare\n")
    for name in ("main", "topic"):
        world.git("worktree", "add", "-b", f"on-{name}", app / name, cwd=app / ".bare")
    return [app / "main", app / "topic", app, app / ".bare"]


def bare_without_pointer(world):
    return bare_beside_worktrees(world, pointer=False)


def bare_apart(world):
    world.git("clone", "--bare", started(world, "source"), world.home / "app.git")
    for name in ("main", "topic"):
        world.git(
            "worktree", "add", "-b", f"on-{name}", world.home / name, cwd=world.home / "app.git"
        )
    return [world.home / name for name in ("main", "topic", "app.git")]


def submodule(world):
    outer = started(world, "outer")
    options = ("-c", "protocol.file.allow=always")
    world.git(*options, "submodule", "add", started(world, "source"), "app", cwd=outer)
    world.git("worktree", "add", world.home / "topic", cwd=outer / "app")
    return [outer / "app", world.home / "topic"]


def separate_git_dir(world):
    world.git("init", "--separate-git-dir", world.home / "app.git", world.home / "app")
    commit(world, world.home / "app", "first")
    world.git("worktree", "add", world.home / "topic", cwd=world.home / "app")
    return [world.home / "app", world.home / "topic"]


def moved_worktree(world):
    app = started(world, "app")
    world.git("worktree", "add", world.home / "before", cwd=app)
    return [app, (world.home / "before").rename(world.home / "topic"), app / ".git/hooks"]


@pytest.mark.parametrize("order", [list, reversed])
@pytest.mark.parametrize(
    "layout",
    [
        bare_beside_worktrees,
        bare_without_pointer,
        bare_apart,
        submodule,
        separate_git_dir,
        moved_worktree,
    ],
)
def test_each_git_layout_is_one_project_and_off_covers_all_of_it(world, layout, order):
    folders = list(order(layout(world)))
    for number, folder in enumerate(folders):
        Claude(world, cwd=folder).user(f"said {number}").save()
    seen = set()
    for folder in folders:
        with world.open(folder) as memory:
            seen.add(memory.projects.current()[:2])
    assert [name for name, _ in seen] == ["app"]
    with world.open(folders[0]) as memory:
        assert len(list(memory.history.events())) == len(folders)
        memory.projects.switch(off=True)
    assert [world.reply(cwd=folder) for folder in folders] == [{}] * len(folders)


def test_a_forged_git_file_does_not_join_a_repository_that_is_kept_apart(world):
    app, _ = separate_git_dir(world)
    remember(world, app, "Private")
    remember(world, world.project, "Private")
    for number, target in enumerate([world.home / "app.git", world.project / ".git"]):
        download = world.write(f"download{number}/.git", f"gitdir: {target}\n").parent
        assert titles(world, download) == []


@pytest.mark.posix
@pytest.mark.parametrize("symlink", [False, True])
def test_memory_follows_a_move(world, session, symlink):
    remember(world, world.project, "Kept")
    session.user("Before the move").save()
    moved = world.project.rename(world.home / "shop2")
    if symlink:
        world.project.symlink_to(moved)
    card = world.card(session, cwd=moved)
    assert "Kept" in card
    assert "Before the move" in card


def test_a_new_repository_where_a_moved_one_was_is_another_project(world):
    remember(world, world.project, "Kept")
    moved = world.project.rename(world.home / "shop2")
    assert titles(world, moved) == ["Kept"]
    assert titles(world, world.repository("shop")) == []
    assert titles(world, moved) == ["Kept"]


@pytest.mark.parametrize("where", ["app", "second"])
def test_memory_follows_a_new_remote_and_a_new_clone(world, where):
    server = world.home / "server.git"
    world.git("clone", "--bare", started(world, "source"), server)
    app = world.home / "app"
    world.git("clone", f"file://{server}", app)
    world.git("push", cwd=commit(world, app, "pushed"))
    remember(world, commit(world, app, "never pushed"), "Kept")
    server = server.rename(world.home / "renamed.git")
    world.git("remote", "set-url", "origin", f"file://{server}", cwd=app)
    assert titles(world, app) == ["Kept"]
    if where == "app":
        shutil.rmtree(app)
    world.git("clone", f"file://{server}", world.home / where)
    assert titles(world, world.home / where) == ["Kept"]


def test_a_clone_can_be_kept_apart(scripted):
    world, app = scripted, started(scripted, "app")
    server = world.home / "server.git"
    world.git("init", "--bare", server)
    world.git("remote", "add", "origin", server, cwd=app)
    world.git("push", "origin", "HEAD", cwd=app)
    remember(world, app, "Kept")
    world.git("clone", server, world.home / "client")
    assert "moorline project new" in world.run("note", "list", cwd=world.home / "client").stderr
    world.run("project", "new", cwd=world.home / "client")
    assert (titles(world, world.home / "client"), titles(world, app)) == ([], ["Kept"])


def test_two_repositories_that_take_turns_at_one_path_share_nothing(world):
    workspace = world.home / "workspace"
    parked = {name: started(world, name) for name in ("first", "second")}
    for turn, name in enumerate([*parked, *parked]):
        parked[name].rename(workspace)
        session = Claude(world, cwd=workspace)
        world.hook(session=session.id, cwd=workspace)
        session.user(f"walrus of {name}").save()
        remember(world, workspace, f"{name} {turn}")
        if turn > 1:
            assert sorted(titles(world, workspace)) == [f"{name} {turn - 2}", f"{name} {turn}"]
            found = [hit["text"] for hit in world.hits("walrus", cwd=workspace)]
            assert set(found) == {f"walrus of {name}"}
            with world.open(workspace) as memory:
                assert len(memory.history.sessions()) == 2
        workspace.rename(parked[name])


@pytest.mark.parametrize(("command", "kept"), [(["link", "app"], ["Kept"]), (["new"], [])])
def test_where_it_cannot_be_sure_it_refuses_and_names_the_command(scripted, command, kept):
    world, app = scripted, started(scripted, "app")
    remember(world, app, "Kept")
    shutil.rmtree(app / ".git")
    world.git("init", cwd=app)
    reply = world.reply(cwd=app)
    assert "`moorline project link app`" in reply["systemMessage"]
    assert "Kept" not in str(reply)
    world.run("project", *command, cwd=app)
    assert titles(world, app) == kept


@pytest.mark.posix
def test_an_unreadable_git_directory_is_refused_and_loses_nothing(world):
    remember(world, world.project, "Kept")
    config = world.project / ".git/config"
    saved = config.rename(world.home / "config")
    config.mkdir()  # unreadable even for root
    assert "cannot be read" in world.run("note", "list", status=1).stderr
    config.rmdir()
    saved.rename(config)
    assert titles(world, world.project) == ["Kept"]


def test_every_spelling_of_a_remote_is_one_and_its_token_is_stored_nowhere(world):
    spellings = [
        f"https://user:{TOKEN}@Example.com/acme/app.git",
        "git@example.com:acme/app",
        "ssh://git@example.com:22/acme/app.git/",
    ]
    assert len(set(map(fingerprints.of_remote, spellings))) == 1
    assert fingerprints.of_remote("git@example.com:acme/api") != fingerprints.of_remote(
        spellings[1]
    )
    remember(world, started(world, "app", spellings[0]), "Kept")
    assert world.files_holding(TOKEN[4:]) == []


def test_a_worktree_that_is_gone_is_found_by_its_remote_or_adopted(scripted):
    world, remote = scripted, "git@example.com:acme/shop.git"
    world.git("remote", "add", "origin", remote)
    gone = world.home / "shop-refunds"
    Codex(world, cwd=gone, git={"repository_url": remote}).user("Named").save()
    Codex(world, cwd=world.home / "api", git={"repository_url": "git@x:api"}).user("Not").save()
    Claude(world, cwd=gone).user("Unnamed").save()
    assert world.texts() == ["Named"]
    assert f"moorline project adopt {gone}" in world.run("doctor").stdout
    world.run("project", "adopt", gone)
    assert sorted(world.texts()) == ["Named", "Unnamed"]
