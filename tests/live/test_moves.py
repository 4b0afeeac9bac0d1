"""`/cd` in the real Claude Code."""

import pytest

from tests.live import drivers
from tests.support.models import Reply

pytestmark = pytest.mark.live


@pytest.mark.parametrize("off", [False, True])
def test_nothing_crosses_with_cd(world, model, off):
    host, client = drivers.ClaudeCode(world, model), world.repository("client")
    host.install()
    world.run("note", "add", "Walrus", "The shop keeps tusks.")
    world.run("note", "add", "Walrus", "The client keeps whiskers.", cwd=client)
    if off:
        world.run("project", "off", cwd=client)
    with host.terminal("--permission-mode", "default", trusted=[client]) as terminal:

        def say(text, *replies):
            model.script[:] = [*replies, Reply("Ready.")]
            terminal.enter(text)
            terminal.wait_until(lambda: not model.script)
            terminal.wait_for("Ready.")

        terminal.wait_for("for shortcuts")
        say("A prompt about marmalade.")
        terminal.enter(f"/cd {client}")
        terminal.wait_for("Moved to")
        save = host.tool("mem_save", title="Saved", content="A note about quinces.")
        say("A prompt about nasturtiums.", save, host.tool("mem_search", query="walrus"))
        after_move = model.requests[-1].rpartition("A prompt about nasturtiums.")[2]
        terminal.enter("/clear")
        terminal.wait_until(lambda: len(list(world.home.glob(".claude/projects/*/*.jsonl"))) > 1)
        say("A prompt about lupins.", host.tool("mem_search", query="walrus"))
    for given in (after_move, model.requests[-1]):
        assert "tusks" not in given
        assert ("whiskers" in given) != off
    world.run("sync", "--all")
    assert world.texts() == ["A prompt about marmalade."]
    assert world.hits("quinces") == []
    if off:
        assert [world.files_holding(word) for word in ("nasturtiums", "quinces", "lupins")] == [
            []
        ] * 3
    else:
        assert world.hits("marmalade", cwd=client) == []
        assert all(world.hits(word, cwd=client) for word in ("nasturtiums", "quinces", "lupins"))
