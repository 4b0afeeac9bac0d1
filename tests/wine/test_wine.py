"""The wheel, in Windows CPython under Wine. Each test runs a part of this suite there."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.needs import UNSHARE, require, require_namespace
from tests.support.world import REPOSITORY

pytestmark = pytest.mark.slow
_TEST_TOOLS = ("pip", "pytest", "pytest-xdist", "hypothesis")  # numpy crashes Wine 8
# Wine 8 lacks this function, which everything built with Rust now calls. An older one serves.
_RANDOM_BYTES = "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"
# Python's `platform` module crashes Wine 8's WMI, and the mount manager doubles the time of each
# start. The others open dialogs.
_DISABLED = "wbemprox,mountmgr.sys,winedbg.exe,mscoree,mshtml=d"


def _run(*command, cwd=REPOSITORY):
    subprocess.run(list(map(str, command)), cwd=cwd, check=True)


def _on_drive(path):
    return "Z:" + str(path).replace("/", "\\")


class Wine:
    def __init__(self, folder):
        self.folder, self.python = folder, folder / "python/python.exe"

    def run(self, *command):
        """In a network namespace that has only loopback."""
        libraries = (self.python.parent, self.python.parent / "Library/bin")
        environment = {
            "HOME": str(self.folder),
            "LANG": "C.UTF-8",
            "PATH": "/usr/bin:/bin:/usr/sbin:/sbin",
            "MOORLINE_TEST_UNDER_WINE": "1",
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": _DISABLED,
            "WINEPATH": ";".join(map(_on_drive, libraries)),
            "WINEPREFIX": str(self.folder / "prefix"),
        }
        script = 'ip link set lo up && wine "$@"; status=$?; wineserver -k; exit $status'
        with subprocess.Popen(
            [*UNSHARE, "--net", "sh", "-c", script, "sh", *map(str, command)],
            cwd=REPOSITORY,
            env=environment,
            stdin=subprocess.PIPE,  # Python under Wine takes only pipes for its streams
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        ) as process:
            process.stdin.close()
            printed = ""
            for line in process.stdout:
                print(line, end="", flush=True)  # with `-s`, a long run can be followed
                printed += line
        assert process.returncode == 0
        return printed

    def pytest(self, *arguments):
        return self.run(self.python, "-m", "pytest", "-v", "-p", "no:cacheprovider", *arguments)


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    for program in ("wine", "micromamba", "uv", "ld", "npm"):
        require(shutil.which(program), f"{program} is not installed")
    require_namespace("--net")
    wine = Wine(tmp_path_factory.mktemp("wine"))
    _install_python(wine.python.parent)
    _run("uv", "build", "--quiet", "--wheel", "--out-dir", wine.folder)
    (wheel,) = wine.folder.glob("*.whl")
    _install_packages(wine.python.parent, wheel)
    wine.run("winecfg", "/v", "win10")
    # Again, by Windows' own pip, which makes moorline.exe.
    options = ("--no-index", "--no-deps", "--force-reinstall")
    wine.run(wine.python, "-m", "pip", "install", *options, _on_drive(wheel))
    return wine


def _install_python(home):
    source = ("--platform", "win-64", "--channel", "conda-forge")
    _run("micromamba", "create", "--yes", "--quiet", "--prefix", home, *source, "python=3.12")
    (home / "random.def").write_text(_RANDOM_BYTES)
    library = ("-m", "i386pep", "--shared", "-e", "0", "-o", "bcryptprimitives.dll")
    _run("ld", *library, "random.def", cwd=home)


def _install_packages(home, wheel):
    platform = ("--python-platform", "x86_64-pc-windows-msvc", "--python-version", "3.12")
    target = ("--python", sys.executable, "--target", home / "Lib/site-packages")
    _run("uv", "pip", "install", "--quiet", *platform, *target, wheel, *_TEST_TOOLS)


def test_selftest_the_hooks_the_server_a_backup_and_two_hosts_work(wine):
    hosts = Path(REPOSITORY, "tests/live/npm-windows")
    _run("npm", "install", "--force", "--no-package-lock", "--ignore-scripts", cwd=hosts)
    printed = wine.pytest("tests/test_windows.py", "tests/test_windows_hosts.py")
    assert "SKIPPED" not in printed


def test_the_tests_that_need_no_host_pass(wine):
    assert " passed" in wine.pytest("--ignore-glob", "*test_windows*")
