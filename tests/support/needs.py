"""A test that needs something of the machine is skipped without it, but fails in CI."""

import os
import subprocess

import pytest

from moorline.platforms import IS_WINDOWS

UNSHARE = ["/usr/bin/unshare"]
if not IS_WINDOWS and os.geteuid() != 0:
    UNSHARE.append("--map-root-user")


def posix_only():
    if IS_WINDOWS:
        pytest.skip("it needs git, sh, a pseudo-terminal or another part of Unix")


def require(present, reason):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def require_namespace(*flags):
    posix_only()
    works = (
        os.path.exists(UNSHARE[0])
        and not subprocess.run(
            [*UNSHARE, *flags, "true"], capture_output=True, check=False
        ).returncode
    )
    require(works, f"`unshare {' '.join(flags)}` does not work here")
