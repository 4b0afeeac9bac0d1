"""A running server stays on the version that it started with."""

import shutil

from tests.support.server import serving
from tests.support.world import REPOSITORY


def test_a_server_imports_nothing_of_the_version_that_replaced_it(world, session):
    package = world.root / "site/moorline"
    shutil.copytree(REPOSITORY / "src/moorline", package)
    shutil.copytree(REPOSITORY / "templates", package / "bundle/templates")
    with serving(world, PYTHONPATH=str(package.parent)) as tools:
        tools("mem_save", title="Before the upgrade")
        for file in package.rglob("*.py"):
            file.write_text("raise ImportError('This is the next version')")
        shutil.rmtree(package / "recall/search")
        assert "has changed since it was trusted" in tools.error("mem_stats")
        shutil.rmtree(next(world.root.rglob("trust/*.json")).parent)  # the next use trusts it anew

        session.user("Keep refunds in RefundLedger").compact("About RefundLedger.").save()
        assert "Keep refunds" in tools("mem_search", query="refunds ledgr")
        assert "Before the upgrade" in tools("mem_context")
        assert "RefundLedger" in tools("mem_resolve", names=["RefundLedger"])
