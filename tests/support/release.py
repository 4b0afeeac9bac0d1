"""A release, taken from this repository's history and run as a user had it."""

import shutil
import subprocess
import sys

from tests.support.needs import require
from tests.support.world import REPOSITORY

COMMITS = {"0.1": "3b883ce", "0.2": "3bb15aa"}


def unpack(folder, version="0.1"):
    commit = COMMITS[version]
    archive = subprocess.run(
        ["git", "archive", commit], cwd=REPOSITORY, capture_output=True, check=False
    )
    require(archive.returncode == 0, f"this clone does not hold commit {commit}")
    folder.mkdir(exist_ok=True)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder


def run_python(world, tree, script):
    """Run a script against the release, and then drop its pins, as `moorline trust` would."""
    env = {**world.env, "PYTHONPATH": str(tree / "src")}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=world.project, env=env, capture_output=True, check=False
    )
    assert done.returncode == 0, done.stderr.decode()
    shutil.rmtree(world.data / "trust")
    return done.stdout
