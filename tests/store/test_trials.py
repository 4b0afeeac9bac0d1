import pytest

from scripts import trials
from scripts.upgrade_trial import Upgrade
from tests.support import release


def test_a_crowd_of_processes_loses_nothing(tmp_path):
    assert trials.crowd(tmp_path, 16, 160) == 160


def test_kill_9_leaves_every_store_whole(tmp_path):
    assert trials.crashes(tmp_path, 3) == dict.fromkeys(
        ["save", "sync", "migration", "approval", "forget"], 3
    )


@pytest.mark.parametrize("version", release.COMMITS)
def test_a_releases_store_and_backup_open_whole_even_after_kill_9(tmp_path, version):
    upgrade = Upgrade(tmp_path, version)
    assert upgrade.kill_during_migration(5) == 5
    upgrade.check_backup()
