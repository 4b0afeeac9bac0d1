"""`MOORLINE_OFF=1`."""

import os
import time

import pytest

import moorline
from tests.support.server import serving
from tests.support.transcripts import Claude, Codex, Gemini, OpenCode, Qwen

OFF = {"MOORLINE_OFF": "1"}


@pytest.mark.parametrize("builder", [Claude, Codex, OpenCode, Qwen])
def test_the_run_is_given_nothing_and_no_later_sync_archives_it(world, builder):
    session = builder(world).user("The quokka is secret").save()
    assert world.reply(session=session.id, host=session.host, env=OFF) == {}
    builder(world).user("An ordinary day").save()
    world.run("sync", "--all")
    assert world.texts() == ["An ordinary day"]
    assert world.files_holding("quokka") == []


def test_nor_does_a_rescue_or_a_named_file_and_its_subagents_go_with_it(world):
    other = world.repository("other")
    session = Claude(world, cwd=other).user("The quokka is secret").save()
    session.subagent("a1").user("Find the quokka").save()
    ordinary = Claude(world, cwd=other).user("The walrus is not").save()
    world.policy("broken")
    assert world.reply(session=session.id, cwd=other, env=OFF) == {}
    world.policy("")
    long_ago = time.time() - 25 * 86_400
    for one in (session, ordinary):
        os.utime(one.path, (long_ago, long_ago))
    world.hook()
    assert world.files_holding("walrus")
    assert "MOORLINE_OFF" in world.run("sync", session.path, cwd=other, status=1).stderr
    assert world.files_holding("quokka") == []


def test_no_entry_point_reads_or_writes(world):
    world.run("note", "add", "Ship on Friday")
    assert "Friday" in world.hook(env={"MOORLINE_OFF": "0"})
    for arguments in (["note", "list"], ["note", "add", "More"], ["search", "ship"]):
        assert "off for this run" in world.run(*arguments, env=OFF, status=1).stderr
    with serving(world, **OFF) as tools:
        assert "off for this run" in tools.error("mem_context")
    world.env |= OFF
    with pytest.raises(moorline.Off), world.open():
        pass


@pytest.mark.posix
def test_its_host_is_still_known_as_an_agent(world):
    script = "MOORLINE_OFF=1 moorline hook claude-code </dev/null; moorline backup ../all.zip"
    host = world.write("host.sh", script)
    done = world.run(prefix=["sh", host], status=1)
    assert "not for an agent" in done.stderr


@pytest.mark.posix
def test_a_host_with_no_hook_and_a_bare_environment_loses_only_the_time_of_the_run(world):
    Gemini(world, start=time.time() - 600).user("Before").save()
    # The variable is the host's alone, as where a host passes its servers only a few.
    host = world.write("host.sh", "(unset MOORLINE_OFF; exec moorline mcp); true")
    with serving(world, "gemini-cli-mcp-client", command=("/bin/sh", str(host)), **OFF) as tools:
        assert "off for this run" in tools.error("mem_context")
        during = Gemini(world)
        during._seconds = time.time
        during.user("The quokka is secret").save()
    Gemini(world, start=time.time() + 600).user("After").save()
    assert sorted(world.texts()) == ["After", "Before"]
    assert world.files_holding("quokka") == []
