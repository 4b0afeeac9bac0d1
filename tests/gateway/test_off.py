import shutil
import time

import pytest

import moorline
from tests.support.transcripts import Claude, Codex

AFTER_COMPACTION = (
    "moorline: gave the agent back what the compaction drops. To see: moorline context --card"
)


def folder(world, path):
    (world.home / path).mkdir(parents=True, exist_ok=True)
    return world.home / path


def say(session, text):
    """Add a message that is dated now."""
    time.sleep(0.005)  # transcripts give milliseconds
    session._seconds = time.time
    session.user(text).save()
    time.sleep(0.005)
    return session


def texts(world, place):
    with world.open(place) as memory:
        return [event.text for event in memory.history.events()]


def is_off(world, place):
    try:
        with world.open(place):
            return False
    except moorline.Off:
        return True


def turn_off(world, place):
    with world.open(place) as memory:
        memory.projects.switch(off=True)


def test_off_covers_folders_and_repositories_under_it_and_none_beside_it(world):
    known = world.repository("taxes/known")
    assert not is_off(world, known)
    under = [known, folder(world, "taxes/2026/q1"), world.repository("taxes/tools")]
    for place in under:
        say(Claude(world, cwd=place), "Confidential")
    turn_off(world, world.home / "taxes")
    assert [is_off(world, place) for place in under] == [True] * 3
    assert world.reply(cwd=under[1]) == {}
    assert not is_off(world, folder(world, "taxes-blog"))
    world.run("sync", "--all")
    assert world.files_holding("Confidential") == []


@pytest.mark.posix
def test_off_covers_a_submodule_also_in_a_worktree_and_after_a_move(world):
    library = world.repository("library")
    world.git("commit", "--allow-empty", "-m", "first", cwd=library)
    world.git("-c", "protocol.file.allow=always", "submodule", "add", library, "vendor")
    world.git("commit", "-m", "first")
    world.git("worktree", "add", world.home / "feature")
    turn_off(world, world.project)
    assert is_off(world, world.project / "vendor")
    assert is_off(world, world.repository("feature/nested"))
    assert is_off(world, world.project.rename(world.home / "moved") / "vendor")
    assert not is_off(world, library)


@pytest.mark.posix
def test_a_worktree_under_a_folder_that_is_off_stays_out_of_its_project(world):
    world.git("commit", "--allow-empty", "-m", "first")
    world.git("worktree", "add", world.home / "taxes/work")
    turn_off(world, world.home / "taxes")
    say(Claude(world, cwd=world.home / "taxes/work"), "Confidential")
    say(Claude(world), "Public")
    assert is_off(world, world.home / "taxes/work")
    assert world.texts() == ["Public"]


def test_off_in_the_home_folder_leaves_the_projects_in_it_on_and_says_so(world):
    assert "enabled = false" in world.run("project", "off", cwd=world.home).stdout
    assert (is_off(world, world.home), is_off(world, world.project)) == (True, False)


def test_a_nested_project_is_turned_on_by_itself_until_the_outer_is_turned_off_again(scripted):
    world = scripted
    taxes, tools = folder(world, "taxes"), world.repository("taxes/tools")
    turn_off(world, taxes)
    session = say(Claude(world, cwd=tools), "Meanwhile")
    world.run("project", "on", cwd=tools)
    say(session, "Afterwards")
    assert texts(world, tools) == ["Afterwards"]
    assert is_off(world, taxes)
    assert not is_off(world, world.repository("taxes/tools/inner"))
    world.run("project", "off", cwd=taxes)
    assert is_off(world, tools)


def test_turning_the_outer_on_leaves_off_what_was_turned_off_by_itself(scripted):
    taxes, tools = folder(scripted, "taxes"), scripted.repository("taxes/tools")
    turn_off(scripted, tools)
    turn_off(scripted, taxes)
    scripted.run("project", "on", cwd=taxes)
    assert (is_off(scripted, taxes), is_off(scripted, tools)) == (False, True)


@pytest.mark.parametrize("host", [Claude, Codex])
@pytest.mark.parametrize("where", ["taxes", "taxes/2026"])
def test_what_was_said_while_off_stays_out_also_after_a_lost_archive(scripted, host, where):
    world, place = scripted, folder(scripted, where)
    spanning = say(host(world, cwd=place), "Before")
    turn_off(world, world.home / "taxes")
    say(spanning, "Confidential")
    say(host(world, cwd=place), "Confidential too")
    world.run("project", "on", cwd=world.home / "taxes")
    say(spanning, "After").compact("They said Confidential.").save()
    for _ in range(2):
        assert {"Before", "After"} <= set(texts(world, place))
        assert world.files_holding("Confidential") == []
        for path in world.data.glob("projects/*/history.db*"):
            path.unlink()


def test_catching_up_archives_what_was_said_in_that_period_and_no_earlier_one(scripted):
    world, session = scripted, Claude(scripted)
    for text, options in (("First", []), ("Second", ["--catch-up"])):
        turn_off(world, world.project)
        say(session, text)
        world.run("project", "on", *options)
    assert world.texts() == ["Second"]
    assert "already" in world.run("project", "on", "--catch-up", status=1).stderr


def test_a_project_that_was_turned_off_with_no_record_of_the_time_leaves_that_time_out(scripted):
    world = scripted
    Claude(world).user("An hour before").save()
    with world.open() as memory:
        memory.projects.switch(off=True)
        memory._access.gate.registry.run("DELETE FROM switches")
    say(Claude(world), "Confidential")
    world.run("project", "on")
    assert world.texts() == ["An hour before"]


def test_the_user_is_told_once_when_a_session_comes_from_another_project(world):
    client = world.repository("client")
    session = Claude(world).user("In the shop").move(client).user("At the client").save()

    def notice():
        reply = world.reply("compact", session.id, cwd=client, transcript_path=str(session.path))
        return reply.get("systemMessage", "")

    assert f"moorline forget session {session.id[:8]}" in notice()
    for path in world.data.glob("projects/*/history.db*"):
        path.unlink()
    assert notice() == AFTER_COMPACTION


def test_a_move_within_one_project_is_not_remarked_on(world):
    source = folder(world, "shop/src")
    session = Claude(world).user("At the top").move(source).user("Below").save()
    reply = world.reply("compact", session.id, cwd=source, transcript_path=str(session.path))
    assert "Below" in str(reply)
    assert reply["systemMessage"] == AFTER_COMPACTION


def test_off_above_a_project_reaches_its_grants_and_a_handle_that_is_open(scripted):
    world, tools = scripted, scripted.repository("taxes/tools")
    with world.open(tools) as memory:
        memory.notes.save("The walrus plan", "Confidential.")
        world.run("project", "grant", "tools")
        assert world.hits("walrus")
        world.run("project", "off", cwd=world.home / "taxes")
        assert not world.hits("walrus")
        with pytest.raises(moorline.Off):
            memory.notes.list()


def test_a_fresh_repository_at_the_path_of_one_that_is_off_is_off_until_turned_on(scripted):
    world = scripted
    world.git("commit", "--allow-empty", "-m", "first")
    turn_off(world, world.project)
    shutil.rmtree(world.project)
    world.repository("shop")
    world.git("commit", "--allow-empty", "-m", "another")
    assert is_off(world, world.project)
    world.run("project", "on")
    assert not is_off(world, world.project)


def test_doctor_does_not_offer_to_adopt_a_folder_under_one_that_is_off(world):
    turn_off(world, folder(world, "taxes"))
    for gone in ("taxes/audit", "sketches"):
        Claude(world, cwd=world.home / gone).user("Hello").save()
    report = world.run("doctor", status=None).stdout
    assert "sketches" in report
    assert "taxes/audit" not in report
