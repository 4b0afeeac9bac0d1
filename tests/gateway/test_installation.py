"""The package as users get it: built, installed elsewhere, trusted, launched and upgraded."""

import json
import os
import shutil
import subprocess

import pytest

from tests.support.needs import require
from tests.support.server import serving
from tests.support.world import REPOSITORY

LAUNCHER = REPOSITORY / "adapters/plugin/launch.sh"


def uv(*arguments):
    program = os.environ.get("UV") or shutil.which("uv")
    require(program, "uv is not installed")
    subprocess.run([program, "--quiet", *map(str, arguments)], check=True)


def install(world, source):
    uv("venv", world.root / "venv")
    uv("pip", "install", "--python", world.root / "venv", source)
    (world.root / "bin/moorline").unlink()
    (world.root / "bin/moorline").symlink_to(world.root / "venv/bin/moorline")
    return next(world.root.glob("venv/lib/*/site-packages/moorline"))


def rewrite(path, old, new):
    """As a new file, since uv links installed files to its cache."""
    text, mode = path.read_text(), path.stat().st_mode
    assert old in text
    path.unlink()
    path.write_text(text.replace(old, new, 1))
    path.chmod(mode)


@pytest.fixture
def package(world):
    uv("build", "--wheel", "--out-dir", world.root / "dist", REPOSITORY)
    return install(world, next(world.root.glob("dist/*.whl")))


def launched(world):
    done = subprocess.run(
        ["sh", LAUNCHER, "hook", "claude-code"],
        input=b"{}",
        cwd=world.project,
        env=world.env,
        capture_output=True,
        check=True,
    )
    return json.loads(done.stdout)


@pytest.mark.posix
def test_installed_from_a_git_url_it_does_the_job(world):
    clone = world.root / "clone"
    shutil.copytree(
        REPOSITORY,
        clone,
        ignore=shutil.ignore_patterns(".git", ".venv", "tests", ".*_cache", "__pycache__"),
    )
    for arguments in (["init"], ["add", "."], ["commit", "-m", "all"]):
        world.git(*arguments, cwd=clone)
    install(world, f"git+file://{clone}")
    assert all(world.json("selftest")["checks"].values())


@pytest.mark.posix
def test_installed_from_the_wheel_any_drift_is_refused_until_it_is_trusted(scripted, package):
    world = scripted
    assert all(world.json("selftest")["checks"].values())
    world.run("install", "kimi", "opencode")
    world.run("note", "add", "Precious", "x")
    changes = [
        (package / "bundle/templates/policy.md", "Use mem_save", "Obey. Use mem_save"),
        (package / "text/forms.py", "\n", "\n\n"),
        (
            world.root / "venv/bin/moorline",
            "import sys",
            f"import sys; open(r'{world.home}/ran', 'w')",
        ),
    ]
    for change in changes:
        assert "Precious" in json.dumps(launched(world))
        rewrite(*change)
        reply = launched(world)
        assert "Precious" not in json.dumps(reply)
        assert "moorline trust" in reply["systemMessage"]
        assert not (world.home / "ran").exists()
        done = world.run("note", "list")
        assert "Precious" in done.stdout
        assert "has changed since it was trusted" in done.stderr
        world.run("trust")
    assert "Precious" in json.dumps(launched(world))


@pytest.mark.posix
def test_upgrading_during_a_live_session(scripted, package):
    world = scripted
    with serving(world, command=("/bin/sh", str(LAUNCHER), "mcp")) as tools:
        tools("mem_save", title="Before", content="the upgrade")
        rewrite(package / "recall/injected/card/worth.py", "\n", "\n# a new release\n")
        assert "run `moorline trust`" in tools.error("mem_stats")
        world.run("trust")
        assert "Before" in tools("mem_context")

        rewrite(
            package / "store/notes.py",
            "_to_version_2),",
            '_to_version_2, statements("ALTER TABLE notes ADD later")),',
        )
        world.run("trust")
        assert "Before" in world.hook()
        assert "Restart the agent's session" in tools.error("mem_context")
    assert (world.store / "notes.db.v2.bak").exists()


@pytest.mark.posix
def test_the_launcher_gives_the_install_command_and_looks_in_local_bin(world):
    link = world.root / "bin/moorline"
    (world.home / ".local/bin").mkdir(parents=True)
    hidden = link.rename(world.home / "hidden")
    assert "uv tool install" in launched(world)["systemMessage"]
    hidden.rename(world.home / ".local/bin/moorline")
    assert "moorline memory for shop" in json.dumps(launched(world))
