import json
import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

import moorline
from moorline import platforms
from moorline.hosts.wiring import jsonc
from moorline.hosts.wiring.rules import Rules
from tests.support.world import BIN, REPOSITORY

CONFIGS = {
    "gemini": (".gemini/settings.json", "mcpServers"),
    "qwen": (".qwen/settings.json", "mcpServers"),
    "kimi": (".kimi-code/mcp.json", "mcpServers"),
    "copilot": (".copilot/mcp-config.json", "mcpServers"),
    "pi": (".pi/agent/mcp.json", "mcpServers"),
    "opencode": (".config/opencode/opencode.jsonc", "mcp"),
    "zcode": (".zcode/cli/config.json", "mcp"),
    "cline": (".cline/data/settings/cline_mcp_settings.json", "mcpServers"),
    "cursor": (".cursor/mcp.json", "mcpServers"),
}
RULES = (REPOSITORY / "templates/rules.md").read_text()


def tree(world):
    ours = (world.data, world.project)
    return {
        path: path.read_bytes()
        for path in world.home.rglob("*")
        if path.is_file() and not any(map(path.is_relative_to, ours))
    }


@pytest.mark.parametrize("host", CONFIGS)
def test_install_keeps_the_users_settings_and_uninstall_restores_every_byte(world, host):
    path, key = CONFIGS[host]
    comment = "  // keep me\r\n" if host in ("gemini", "qwen", "opencode") else ""
    config = world.write(
        path,
        f'\ufeff{{\r\n{comment}  "theme": "café",\r\n'
        f'  "{key}": {{\r\n    "other": {{}}\r\n  }}\r\n}}\r\n',
    )
    world.write(".gemini/GEMINI.md" if host == "gemini" else "notes.md", "My own rules")
    before = tree(world)
    assert str(config) in world.run("install", "--dry-run").stdout
    assert tree(world) == before
    assert not world.data.exists()

    world.run("install", "--allow-tools")
    wired = tree(world)
    settings = jsonc.loads(config.read_bytes().decode(), comments=True)
    assert settings["theme"] == "café"
    assert json.dumps(str(BIN / platforms.SCRIPT)) in json.dumps(settings[key])
    assert b"\n" not in config.read_bytes().replace(b"\r\n", b"")
    has_rules = any(RULES.encode() in content for content in wired.values())
    assert has_rules or host in ("opencode", "pi")  # a plugin gives these their text
    assert "wired and in step;" in world.run("doctor").stdout
    assert "nothing to change" in world.run("install", "--allow-tools").stdout
    assert tree(world) == wired

    assert f"The memory is kept in {world.data}" in world.run("uninstall").stdout
    assert tree(world) == before


@pytest.mark.parametrize(
    "content",
    ['{"a": ', "[]", '{"mcpServers": []}', "// no comments here\n{}", "{}".encode("utf-16")],
)
def test_a_config_that_cannot_be_edited_is_refused_and_other_hosts_go_on(world, content):
    config = world.write(".kimi-code/mcp.json", content)
    before = config.read_bytes()
    done = world.run("install", "kimi", "cursor", status=1)
    assert str(config) in done.stderr
    assert config.read_bytes() == before
    assert not (world.home / ".kimi-code/AGENTS.md").exists()
    assert "Cursor is wired" in done.stdout


def test_install_asks_before_it_allows_tools_or_archives(world, session):
    session.user("Some history").save()
    printed = world.run("install", "gemini").stdout
    assert f"{world.project} (1 session)" in printed
    assert "not encrypted" in printed
    assert not list(world.data.rglob("history.db"))
    assert "trust" not in (world.home / ".gemini/settings.json").read_text()
    assert world.at_terminal("install", "kimi", typed="n\n")[0] == 1
    assert not (world.home / ".kimi-code").exists()
    assert "Archived 1 event" in world.at_terminal("install", "gemini", typed="y\ny\n")[1]
    assert (
        json.loads((world.home / ".gemini/settings.json").read_text())["mcpServers"]["moorline"][
            "trust"
        ]
        is True
    )


def test_purge_erases_only_after_asking_and_only_what_is_moorlines(world):
    world.run("note", "add", "A", "precious")
    other = world.write(world.data / "not-ours.txt", "x")
    world.run("uninstall", "--purge", status=1)
    assert world.files_holding("precious")
    assert world.at_terminal("uninstall", "--purge")[0] == 0
    assert list(world.data.iterdir()) == [other]


@pytest.mark.posix
def test_doctor_notices_a_plugin_of_another_version(world):
    world.write(
        ".codex/config.toml",
        '[marketplaces.moorline]\nsource = "x"\n[plugins."moorline@moorline"]\nenabled = true',
    )
    world.write(".codex/plugins/cache/moorline/moorline/0.0.1/launch.sh", "")
    assert "out of step" in world.run("doctor").stdout


def test_the_plugin_has_the_packages_version_and_registers_only_session_start():
    plugin = REPOSITORY / "adapters/plugin"
    assert [json.loads(path.read_text())["version"] for path in plugin.glob(".*/plugin.json")] == [
        moorline.__version__
    ] * 2
    assert [
        list(json.loads(path.read_text())["hooks"]) for path in plugin.glob("*/hooks.json")
    ] == [["SessionStart"]] * 2


_values = st.recursive(
    st.text(max_size=4) | st.integers(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text("a/,}"), inner, max_size=2),
)


@given(
    st.dictionaries(st.text("ab/*"), _values, min_size=1),
    st.sampled_from([None, 2, "\t"]),
    st.sampled_from(["", " // c\n", "/* , */"]),
)
def test_any_config_gains_the_entry_and_then_loses_only_that(settings, indent, comment):
    text = json.dumps(settings, indent=indent).replace("{", "{" + comment, 1)
    edited = jsonc.put(text, ["x", "y"], {"z": [1]})
    assert jsonc.loads(edited, comments=True) == {**settings, "x": {"y": {"z": [1]}}}
    assert jsonc.remove(edited, ["x", "y"]) == text


@pytest.mark.parametrize(
    "text",
    [
        '{"a": 1, "x": 2}',
        '{\n "a": 1, // why\n "x": 2\n}',
        '{"x": 2, "a": 1,}',
        '{"a": 1, "x": 2,}',
    ],
)
def test_an_entry_is_removed_wherever_the_host_has_moved_it(text):
    edited = jsonc.remove(text, ["x"])
    assert jsonc.loads(edited, comments=True) == {"a": 1}
    assert ("why" in edited) == ("why" in text)


def inject(world, *arguments, script=REPOSITORY / "scripts/inject-rules.sh"):
    environment = {"PATH": str(world.root / "tools")}
    return subprocess.run(
        [script, *arguments], env=environment, capture_output=True, text=True, check=False
    )


@pytest.mark.posix
@pytest.mark.parametrize(
    "original",
    [b"", b"a\n", b"a", b"a\r\nb\r\n", b"a\r\nb", b"\xef\xbb\xbfa\n\n\n", b"caf\xe9 %s \\n\n"],
)
def test_the_rules_script_is_idempotent_and_its_removal_restores_every_byte(world, original):
    target = world.write("my rules.md", original)
    target.chmod(0o640)
    link = world.home / "AGENTS.md"
    link.symlink_to(target)
    assert inject(world, link).returncode == 0
    once = target.read_bytes()
    assert once.startswith(original)
    assert (RULES.replace("\n", "\r\n") if b"\r" in original else RULES).encode() in once
    assert "unchanged" in inject(world, link).stdout
    step = Rules(link)
    step.undo()
    assert (target.read_bytes(), step.state()) == (original, "missing")
    step.apply()
    assert (target.read_bytes(), step.state()) == (once, "done")
    assert inject(world, "--remove", link).returncode == 0
    assert (target.read_bytes(), target.stat().st_mode & 0o777, link.is_symlink()) == (
        original,
        0o640,
        True,
    )


@pytest.mark.posix
def test_the_rules_script_updates_in_place_and_removes_a_file_that_it_made(world):
    edited = world.write("a.md", "top\n<!-- moorline:begin -->\nold\n<!-- moorline:end -->\nbottom")
    inject(world, edited, world.home / "new/b.md")
    assert (
        edited.read_text() == f"top\n<!-- moorline:begin -->\n{RULES}<!-- moorline:end -->\nbottom"
    )
    inject(world, "--remove", edited, world.home / "new/b.md")
    assert edited.read_text() == "top\nbottom"
    assert not (world.home / "new/b.md").exists()


@pytest.mark.posix
@pytest.mark.parametrize(
    "markers", [["begin"], ["end"], ["end", "begin"], ["begin", "end", "begin", "end"]]
)
def test_the_rules_script_refuses_broken_markers(world, markers):
    content = "".join(f"<!-- moorline:{marker} -->\nmine\n" for marker in markers)
    broken, fine = world.write("a.md", content), world.write("b.md", "")
    done = inject(world, broken, fine)
    assert (done.returncode, broken.read_text()) == (1, content)
    assert "broken markers" in done.stderr
    assert RULES in fine.read_text()
    assert (
        "is missing"
        in inject(
            world, fine, script=shutil.copy(REPOSITORY / "scripts/inject-rules.sh", world.home)
        ).stderr
    )


def test_install_does_not_repeat_a_question_that_was_answered(world, session):
    session.user("Some history").save()
    assert world.at_terminal("install", "gemini", typed="y\nn\nn\n")[1].count("[y/N]") == 3
    status, printed = world.at_terminal("install", "gemini", typed="")
    assert (status, printed.count("[y/N]")) == (0, 0)


def test_uninstall_says_what_it_will_do(world):
    world.run("install", "gemini")
    printed = world.run("uninstall", "--purge", "--dry-run").stdout
    assert "take the rules block out of" in printed
    assert "would be erased" in printed


def blocks_under(heading):
    manual = (REPOSITORY / "PLUGIN.md").read_text("utf-8")
    section = manual.partition(f"\n## {heading}")[2].partition("\n## ")[0]
    return [json.loads(block) for block in re.findall(r"(?s)```json\n(.*?)```", section)]


@pytest.mark.posix
def test_doctor_accepts_hosts_wired_by_hand_as_the_manual_says(world):
    (hooks,), (server, *_), (zcode,) = map(blocks_under, ("Gemini CLI", "Kimi Code", "ZCode"))
    world.write(".qwen/settings.json", json.dumps(hooks | server))
    world.write(".zcode/cli/config.json", json.dumps(zcode))
    for rules in (world.home / ".qwen/QWEN.md", world.home / ".zcode/AGENTS.md"):
        inject(world, rules)
        shutil.copytree(REPOSITORY / "adapters/plugin/skills", rules.parent / "skills")
    assert world.run("doctor").stdout.count("wired and in step") == 2
    assert "set mcpServers.moorline" in world.run("install", "qwen", "--dry-run").stdout
