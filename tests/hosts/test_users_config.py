"""`install` and `uninstall` never remove what the user put in a host's files."""

import json

import pytest

from moorline.hosts import HOSTS
from moorline.hosts.wiring.steps import OwnFile
from tests.hosts.test_wiring import CONFIGS

MINE = {"type": "command", "command": "say hello"}


def install(world, host, program="/bin/moorline"):
    with world.entered():
        for step in HOSTS[host].wiring(program, world.data):
            if step.state() != "done":
                step.apply()


def uninstall(world, host):
    with world.entered():
        for step in reversed(HOSTS[host].wiring("/bin/moorline", world.data)):
            if step.state() != "missing":
                step.undo()


def groups(settings):
    return settings["hooks"].get("events", settings["hooks"])["SessionStart"]


@pytest.mark.parametrize("host", ["qwen", "zcode"])
def test_the_users_hook_in_moorlines_group_outlives_install_and_uninstall(world, host):
    install(world, host, "/old/moorline")
    config = world.home / CONFIGS[host][0]
    settings = json.loads(config.read_text())
    groups(settings)[0]["hooks"].insert(0, MINE)
    config.write_text(json.dumps(settings))
    install(world, host)
    mine, ours = groups(json.loads(config.read_text()))[0]["hooks"]
    assert mine == MINE
    assert ours["command"].startswith("/bin/moorline")
    uninstall(world, host)
    assert [group["hooks"] for group in groups(json.loads(config.read_text()))] == [[MINE]]


@pytest.mark.parametrize(
    "command", ["prepare && moorline hook qwen --part 1", "other-tool hook qwen --part 1"]
)
def test_a_command_of_the_users_that_looks_like_moorlines_is_left(world, command):
    text = json.dumps({"hooks": {"SessionStart": [{"hooks": [{"command": command}]}]}})
    config = world.write(".qwen/settings.json", text)
    install(world, "qwen")
    uninstall(world, "qwen")
    assert config.read_text() == text


@pytest.mark.parametrize("host", CONFIGS)
@pytest.mark.parametrize("text", ["", "{}\n", "{\n}", '{"KEY": {}}'])
def test_an_empty_config_or_table_is_still_there_after_uninstall(world, host, text):
    path, key = CONFIGS[host]
    config = world.write(path, text.replace("KEY", key))
    install(world, host)
    assert "moorline" in config.read_text()
    uninstall(world, host)
    assert config.read_text() == text.replace("KEY", key)


@pytest.mark.parametrize("enabled", [True, False])
def test_a_switch_that_the_user_had_set_goes_back(world, enabled):
    config = world.write(CONFIGS["zcode"][0], json.dumps({"hooks": {"enabled": enabled}}))
    install(world, "zcode")
    uninstall(world, "zcode")
    assert json.loads(config.read_text()) == {"hooks": {"enabled": enabled}}


def test_comments_and_additions_in_cursors_entry_outlive_an_update(world):
    entry = '{"command": "old", // mine\n "env": {"MINE": "1"}}'
    config = world.write(".cursor/mcp.json", f'{{"mcpServers": {{"moorline": {entry}}}}}')
    install(world, "cursor")
    for kept in ("// mine", '"MINE": "1"', "/bin/moorline", "workspaceFolder"):
        assert kept in config.read_text()


@pytest.mark.parametrize("action", ["apply", "undo"])
def test_a_file_of_moorlines_is_kept_only_if_the_user_edited_it(world, action):
    path = world.home / "rules/moorline.md"
    with world.entered():
        OwnFile(path, "first").apply()
        OwnFile(path, "second").apply()
        assert list(path.parent.iterdir()) == [path]
        path.write_text("second, and mine")
        getattr(OwnFile(path, "third"), action)()
    assert path.with_name("moorline.md.bak").read_text() == "second, and mine"
