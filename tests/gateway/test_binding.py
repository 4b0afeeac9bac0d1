import shutil

import pytest

import moorline
from tests.support.server import serving
from tests.support.transcripts import Claude


def name_at(world, folder):
    return world.json("project", "show", cwd=folder)["name"]


def test_like_named_and_nested_repositories_are_separate_projects(world):
    folders = [
        world.repository(name)
        for name in ("a/api", "b/api", "my_app", "my-app", "shop/nested", "shop")
    ]
    for number, folder in enumerate(folders):
        Claude(world, cwd=folder).user(f"walrus {number}").save()
    assert [[hit["text"] for hit in world.hits("walrus", cwd=folder)] for folder in folders] == [
        [f"walrus {n}"] for n in range(6)
    ]


@pytest.mark.posix
def test_a_worktree_a_subfolder_and_a_symlink_are_the_same_project_even_once_deleted(world):
    world.git("commit", "--allow-empty", "-m", "first")
    world.git("worktree", "add", world.home / "feature")
    (world.project / "src").mkdir()
    (world.home / "link").symlink_to(world.project)
    assert {name_at(world, world.home / folder) for folder in ("feature", "shop/src", "link")} == {
        "shop"
    }
    Claude(world, cwd=world.home / "feature").user("In the worktree").save()
    Claude(world, cwd=world.project / "src").user("In the subfolder").save()
    world.git("worktree", "remove", world.home / "feature")
    assert sorted(world.texts()) == ["In the subfolder", "In the worktree"]


def test_a_forged_git_file_does_not_join_a_project(world):
    world.git("commit", "--allow-empty", "-m", "first")
    world.git("worktree", "add", world.home / "feature")
    world.write("download/.git", (world.home / "feature/.git").read_text())
    assert name_at(world, world.home / "download") == "download"


def test_the_launch_folder_binds_after_the_agent_has_moved(world, session):
    other = world.repository("other")
    world.run("note", "add", "Of the other", "x", cwd=other)
    session.user("Began in the shop").user("Moved away since", cwd=str(other))
    card = world.card(session, cwd=other, env={"CLAUDE_PROJECT_DIR": str(world.project)})
    assert "Began in the shop" in card
    assert "Of the other" not in card


def test_a_session_from_another_project_is_refused(world, session):
    session.user("Belongs to the shop").save()
    reply = world.reply(
        "compact", session.id, cwd=world.repository("other"), transcript_path=str(session.path)
    )
    assert "Refused (binding): This session began in" in reply["systemMessage"]
    assert "unavailable" in reply["hookSpecificOutput"]["additionalContext"]
    assert (
        "belongs to" in world.run("sync", session.path, cwd=world.home / "other", status=1).stderr
    )


def test_a_repository_at_home_binds_only_home_and_git_init_keeps_the_project(world):
    world.git("init", cwd=world.home)
    plain = world.write("plain/file", "").parent
    before = world.json("project", "show", cwd=plain)
    assert before["folders"] == [str(plain)]
    world.git("init", cwd=plain)
    assert world.json("project", "show", cwd=plain) == before


@pytest.mark.parametrize("moved", ["renamed", "elsewhere/shop"])
def test_doctor_prints_the_command_that_relinks_a_moved_plain_folder(scripted, session, moved):
    world = scripted
    shutil.rmtree(world.project / ".git")
    world.run("note", "add", "Kept", "x")
    session.user("Before the move").save()
    target = world.home / moved
    if "/" in moved:
        shutil.copytree(world.project, target, copy_function=shutil.copyfile)
        shutil.rmtree(world.project)
    else:
        world.project.rename(target)
    assert "Run: moorline project link shop\n" in world.run("doctor", cwd=target).stdout
    assert "run: moorline project link shop" in world.reply(cwd=target)["systemMessage"]
    world.run("project", "link", "shop", cwd=target)
    card = world.card(session, cwd=target)
    assert "Kept" in card
    assert "Before the move" in card


def test_another_projects_memory_needs_a_grant_which_covers_only_reading_notes(scripted, session):
    world, api = scripted, scripted.repository("api")
    world.run("note", "add", "Walrus", "Of the shop.")
    session.user("walrus history").save()
    world.run("sync")
    with serving(world, cwd=api) as tools:
        for pointer in ("n1", "h1", "shop:n1", "shop:h1", "../shop:n1"):
            assert (
                tools.error("mem_get_observation", id=pointer)
                in world.run("read", pointer, cwd=api, status=1).stderr
            )
        for project in ("shop", "../shop", str(world.project)):
            assert "Refused (binding)" in tools.error("mem_search", query="walrus", project=project)
            assert "Refused (binding)" in tools.error(
                "mem_save", title="t", content="c", project=project
            )
            world.run("search", "walrus", "--project", project, cwd=api, status=1)
        assert "no session" in tools.error("mem_context", session_id=session.id)
        assert tools("mem_search", query="walrus", project="API").startswith("Nothing found.")

        world.run("project", "grant", "shop", cwd=api)
        assert [hit["pointer"] for hit in world.hits("walrus", cwd=api)] == ["shop:n1"]
        assert "Of the shop." in tools("mem_get_observation", id="shop:n1")
        assert "not its history" in tools.error("mem_get_observation", id="shop:h1")
        assert (
            "belongs to another project"
            in world.run("note", "retract", "shop:n1", cwd=api, status=1).stderr
        )
        world.run("project", "grant", "shop", "--revoke", cwd=api)
        assert tools("mem_search", query="walrus").startswith("Nothing found.")


def test_the_allow_list_keeps_new_projects_out(world):
    world.policy('allow_list_only = true\nallow = ["~/shop"]')
    assert name_at(world, world.project) == "shop"
    with pytest.raises(moorline.Refused, match="allow-list"), world.open(world.repository("other")):
        pass


@pytest.mark.posix
def test_a_path_that_is_not_utf_8_is_refused_by_name_and_stops_nothing_else(world, session):
    folder = world.write("caf\udce9/file", "").parent
    assert "is not UTF-8" in world.run("stats", cwd=folder, status=1).stderr
    Claude(world, id="caf\udce9").user("Odd name").save()
    Claude(world).user("Odd folder", cwd="/\ud800").save()
    session.user("Fine").save()
    assert world.texts() == ["Fine"]
