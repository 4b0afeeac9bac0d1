from scripts import trials


def test_a_crowd_of_processes_loses_nothing(tmp_path):
    assert trials.crowd(tmp_path, 16, 160) == 160


def test_kill_9_leaves_every_store_whole(tmp_path):
    assert trials.crashes(tmp_path, 3) == dict.fromkeys(
        ["save", "sync", "migration", "approval", "forget"], 3
    )
