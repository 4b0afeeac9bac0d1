"""A live test runs again in a child pytest, inside a network namespace that has only loopback."""

import fcntl
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.live.drivers import Driver, Hookless
from tests.support.models import Model
from tests.support.needs import UNSHARE, require, require_namespace

_INSIDE = "MOORLINE_TEST_ISOLATED"


def _install_hosts(folder):
    require(shutil.which("npm"), "npm is not installed")
    with (folder / "package.json").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        marker, wanted = folder / "node_modules/.installed", (folder / "package.json").read_bytes()
        if not marker.exists() or marker.read_bytes() != wanted:
            subprocess.run(
                [
                    "npm",
                    "install",
                    "--no-package-lock",
                    "--ignore-scripts",
                    "--no-audit",
                    "--no-fund",
                ],
                cwd=folder,
                check=True,
            )
            marker.write_bytes(wanted)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if not pyfuncitem.get_closest_marker("live"):
        return None
    if os.environ.get(_INSIDE):
        assert [name for _, name in socket.if_nameindex()] == ["lo"]
        return None
    require_namespace("--net")
    require(
        ip := shutil.which("ip", path=f"{os.environ['PATH']}:/usr/sbin:/sbin"),
        "`ip` (iproute2) is not installed",
    )
    hookless = issubclass(pyfuncitem.funcargs.get("driver", Driver), Hookless)
    _install_hosts(Path(__file__).parent / ("npm-slow" if hookless else "npm"))
    child = [
        sys.executable,
        "-m",
        "pytest",
        "-n0",
        "-m",
        "",
        "-q",
        "-p",
        "no:cacheprovider",
        pyfuncitem.nodeid,
    ]
    command = [*UNSHARE, "--net", "sh", "-c", f'{ip} link set lo up && exec "$@"', "sh", *child]
    done = subprocess.run(
        command,
        cwd=pyfuncitem.config.rootpath,
        env={**os.environ, _INSIDE: "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        pytest.fail(done.stdout + done.stderr, pytrace=False)
    return True


@pytest.fixture
def model():
    with Model() as server:
        yield server
