"""Sessions that move, servers that start nowhere, and agents' shells."""

import os
import shutil

import pytest

from tests.support.server import serving
from tests.support.transcripts import Claude


def texts_in(world, folder):
    with world.open(folder) as memory:
        memory.history.sync()
        return [event.text for event in memory.history.events() if event.kind != "compaction"]


def test_each_part_of_a_moved_session_goes_to_its_own_project(world, session):
    client = world.repository("client")
    world.hook(session=session.id)
    session.user("Of the shop").move(client).user("Of the client").compact(
        "Shop and client."
    ).save()
    session.subagent("a1").user("The client's task").save()
    assert texts_in(world, world.project) == ["Of the shop"]
    first, summary, task = texts_in(world, client)
    assert (first, task) == ("Of the client", "The client's task")
    assert "is not kept" in summary
    session.move(world.project).user("Back in the shop").save()
    assert texts_in(world, world.project) == ["Of the shop", "Back in the shop"]


def test_a_move_into_a_worktree_loses_nothing(world, session):
    worktree = world.project / ".claude/worktrees/topic"
    session.user("Before").move(worktree).user("After").compact("Both.").save()
    assert texts_in(world, world.project) == ["Before", "After", "Both."]


@pytest.mark.parametrize("off", [False, True])
def test_hook_and_server_follow_a_move(world, session, off):
    client = world.repository("client")
    world.run("note", "add", "Shop note", "x")
    world.run("note", "add", "Client note", "x", cwd=client)
    if off:
        world.run("project", "off", cwd=client)
    host = {"CLAUDE_PROJECT_DIR": str(world.project), "CLAUDE_PID": str(os.getpid())}
    world.hook(session=session.id, env=host)
    session.user("Of the shop").save()
    with serving(world, **host) as tools:
        assert "Shop note" in tools("mem_context")
        session.move(client).user("Of the client")
        cleared = Claude(world, cwd=client)
        given = [
            session.save() and tools.result("mem_context").content[0].text,
            world.card(session, cwd=client, env=host),
            world.hook(
                "clear", cleared.id, cwd=client, env=host, transcript_path=str(cleared.path)
            ),
            tools.result("mem_context").content[0].text,
        ]
    assert ["Client note" in text for text in given] == [not off] * 4
    assert [text for text in given if "Shop note" in text or "Of the shop" in text] == []
    assert texts_in(world, world.project) == ["Of the shop"]
    assert bool(world.files_holding("Of the client")) != off


def test_a_server_in_the_home_folder_needs_the_host_to_name_a_project(world):
    world.run("note", "add", "Shop note", "x")
    for folder in (world.home, "/"):
        with serving(world, "cursor", cwd=folder, MOORLINE_PROJECT="${workspaceFolder}") as tools:
            assert "names no one project" in tools.error("mem_context")
    with serving(world, "cursor", cwd=world.home, MOORLINE_PROJECT=str(world.project)) as tools:
        assert "Shop note" in tools("mem_context")
    with serving(world, "cline", mode="legacy", cwd="/", roots=[world.project]) as tools:
        assert "Shop note" in tools("mem_context")


@pytest.mark.posix
def test_a_server_whose_folder_is_deleted_says_so(world):
    with serving(world, "other") as tools:
        shutil.rmtree(world.project)
        assert "is gone. Start the agent again" in tools.error("mem_context")


def test_an_agents_shell_keeps_to_its_own_project(scripted, session):
    world, client = scripted, scripted.repository("client")
    session.user("Hello").save()
    agent = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": session.id}
    for command in (["search", "x"], ["note", "add", "t", "c"], ["project", "off"]):
        assert "Refused (binding)" in world.run(*command, "-C", client, env=agent, status=1).stderr
        assert "Refused (binding)" in world.run(*command, cwd=client, env=agent, status=1).stderr
    for command in (["backup", world.home / "all.zip"], ["project", "list"], ["redact"]):
        assert "not for an agent" in world.run(*command, env=agent, status=1).stderr
    assert world.hits("hello", "-C", world.project, cwd=client, env=agent)
    assert world.at_terminal("search", "x", "-C", client, env=agent)[0] == 1


def test_a_subfolder_that_is_excluded_afterwards_is_not_served(world, session):
    private = world.write("shop/private/file", "").parent
    Claude(world, cwd=private).user("walrus salaries").save()
    session.user("walrus orders").save()
    assert len(world.hits("walrus")) == 2
    world.policy('exclude = ["~/shop/private"]')
    assert [hit["text"] for hit in world.hits("walrus")] == ["walrus orders"]
    assert "salaries" not in world.run("sessions").stdout + world.hook()


@pytest.mark.posix
def test_an_exclusion_ignores_case_where_the_file_system_does(world):
    client = world.repository("Clients/acme")
    world.policy('exclude = ["~/clients/*"]')
    assert world.reply(cwd=client) != {}
    (world.home / "cLIENTS").symlink_to("Clients")
    assert world.reply(cwd=client) == {}


@pytest.mark.posix
def test_a_symlinked_folder_of_transcripts_gives_the_card(world, session):
    session.user("Kept on another disk").save()
    session.path.parent.symlink_to(session.path.parent.rename(world.home / "disk"))
    assert "Kept on another disk" in world.card(session)


def test_a_chosen_name_for_the_folder_of_transcripts_is_followed(world, session):
    world.write(f".claude/projects/work/{session.id}.jsonl", session.user("walrus").bytes())
    assert world.hits("walrus", env={"CLAUDE_CODE_PROJECT_DIR_NAME": "work"})


def test_cursor_running_claude_codes_hook_gets_silence(world):
    assert world.reply(hook_event_name="sessionStart", workspace_roots=[str(world.project)]) == {}
