"""A store as an agent's sandbox shows it."""

import pytest

from tests.support.needs import UNSHARE, require_namespace

READ_ONLY = (
    '/bin/mount --bind "$MOORLINE_HOME" "$MOORLINE_HOME" '
    '&& /bin/mount -o remount,ro,bind "$MOORLINE_HOME" && exec "$@"'
)


@pytest.mark.posix
def test_a_read_of_a_read_only_store_is_refused_with_the_reason_and_the_tool(world):
    require_namespace("--mount")
    world.run("note", "add", "Precious", "A walrus note")
    sandbox = [*UNSHARE, "--mount", "sh", "-c", READ_ONLY, "sh"]
    done = world.run("search", "walrus", prefix=sandbox, status=1)
    assert done.stdout == ""
    assert "read-only for this process. Even a read is logged" in done.stderr
    assert "use the MCP tool mem_search" in done.stderr
    assert "disk space" not in done.stderr
