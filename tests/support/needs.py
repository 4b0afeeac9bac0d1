"""A test that needs something of the machine is skipped without it, but fails in CI."""

import os
import subprocess

import pytest

UNSHARE = ["/usr/bin/unshare", *([] if os.geteuid() == 0 else ["--map-root-user"])]


def require(present, reason):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def require_namespace(*flags):
    works = (
        os.path.exists(UNSHARE[0])
        and not subprocess.run(
            [*UNSHARE, *flags, "true"], capture_output=True, check=False
        ).returncode
    )
    require(works, f"`unshare {' '.join(flags)}` does not work here")
