import json
import os
import shutil
import time

import pytest

from moorline.gateway.door import Gate
from moorline.operations import rescue
from moorline.text.dates import DAY
from tests.support.server import serving
from tests.support.transcripts import Claude, Codex, Gemini


def aged(session, days):
    then = time.time() - days * DAY
    os.utime(session.save().path, (then, then))
    return session


def spare_time(world):
    with world.entered(), Gate("hook") as gate:
        rescue.in_hook(gate)


def texts(world, folder):
    with world.open(folder) as memory:
        return sorted(event.text for event in memory.history.events())


@pytest.mark.parametrize("host", [Claude, Gemini])
@pytest.mark.parametrize("days", [10, 29])
def test_a_project_that_was_never_opened_keeps_what_its_host_deletes(world, host, days):
    client = world.repository("client")
    session = aged(host(world, cwd=client).user("The walrus plan"), days)
    spare_time(world)
    session.path.unlink()
    assert texts(world, client) == ["The walrus plan"]
    assert world.texts() == []


def test_subagents_and_both_parts_of_a_moved_session_are_rescued(world):
    client, blog = world.repository("client"), world.repository("blog")
    session = Claude(world, cwd=client).user("At the client").move(blog).user("On the blog")
    session.subagent("a1").agent("By a subagent").save()
    aged(session, 20)
    spare_time(world)
    shutil.rmtree(world.home / ".claude")
    assert texts(world, client) == ["At the client"]
    assert texts(world, blog) == ["By a subagent", "On the blog"]


def test_a_session_of_a_folder_that_is_gone_goes_to_its_repository(world):
    client = world.repository("client")
    session = aged(Claude(world, cwd=client / "removed").user("The walrus plan"), 20)
    spare_time(world)
    session.path.unlink()
    assert texts(world, client) == ["The walrus plan"]


def test_what_no_host_will_soon_delete_is_left_alone(world):
    client = world.repository("client")
    aged(Claude(world, cwd=client).user("walrus"), 2)
    aged(Codex(world, cwd=client).user("walrus"), 200)
    spare_time(world)
    assert not (world.data / "projects").exists()


@pytest.mark.parametrize(
    ("host", "file", "settings", "days", "rescued"),
    [
        (Claude, ".claude", {"cleanupPeriodDays": 3}, 1, True),
        (Claude, ".claude", {"cleanupPeriodDays": 365}, 29, False),
        (Claude, ".claude", {"cleanupPeriodDays": "soon"}, 29, True),
        (Claude, ".claude", [], 29, True),
        (Gemini, ".gemini", {"general": {"sessionRetention": {"enabled": False}}}, 29, False),
        (Gemini, ".gemini", {"general": {"sessionRetention": {"maxAge": "1w"}}}, 1, True),
        (Gemini, ".gemini", {"general": 3}, 29, True),
    ],
)
def test_the_hosts_own_setting_says_when_it_deletes(world, host, file, settings, days, rescued):
    world.write(f"{file}/settings.json", json.dumps(settings))
    aged(host(world, cwd=world.repository("client")).user("walrus"), days)
    spare_time(world)
    assert bool(world.files_holding("walrus")) == rescued


@pytest.mark.parametrize(
    "policy",
    [
        'exclude = ["~/work"]',
        'allow_list_only = true\nallow = ["~/shop"]',
        'history = "transient"',
        None,
    ],
)
def test_nothing_is_rescued_where_the_user_wants_no_archive(world, policy):
    aged(Claude(world, cwd=world.repository("work/client")).user("walrus"), 29)
    world.policy(policy) if policy else world.run("project", "off", cwd=world.home / "work")
    spare_time(world)
    assert world.files_holding("walrus") == world.files_holding("client") == []


def test_runs_with_little_time_each_get_further_and_take_the_oldest_first(world, monkeypatch):
    for days in (27, 29, 28):
        aged(Claude(world, cwd=world.repository(f"p{days}")).user(f"walrus{days}"), days)
    rescue_one, now = rescue._Round.rescue, [0.0]

    def slowly(self, transcript):
        rescue_one(self, transcript)
        now[0] += 60

    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    monkeypatch.setattr(rescue._Round, "rescue", slowly)
    for expected in ([29], [28, 29], [27, 28, 29]):
        spare_time(world)
        assert [days for days in (27, 28, 29) if world.files_holding(f"walrus{days}")] == expected


@pytest.mark.parametrize(("shift", "is_due"), [(0, False), (-DAY, True), (365 * DAY, True)])
def test_a_round_is_due_after_some_hours_or_a_wrong_clock(world, shift, is_due):
    world.texts()
    spare_time(world)
    record = world.data / "rescue.json"
    os.utime(record, (record.stat().st_mtime + shift,) * 2)
    aged(Claude(world, cwd=world.repository("client")).user("walrus"), 20)
    spare_time(world)
    assert bool(world.files_holding("walrus")) == is_due


def test_a_damaged_project_and_a_damaged_record_do_not_stop_the_others(world):
    world.texts()
    (world.store / "history.db").write_bytes(b"not a database" * 100)
    world.write(world.data / "rescue.json", "[")
    aged(Claude(world).user("In the shop"), 29)
    aged(Claude(world, cwd=world.repository("client")).user("walrus"), 20)
    spare_time(world)
    assert world.files_holding("walrus")


def test_a_startup_hook_rescues_another_projects_session_and_shows_none_of_it(world):
    client = world.repository("client")
    session = aged(Claude(world, cwd=client).user("The walrus plan"), 25)
    assert "walrus" not in str(world.reply(host="codex"))
    session.path.unlink()
    assert texts(world, client) == ["The walrus plan"]


def test_a_server_rescues_another_projects_session(world):
    aged(Claude(world, cwd=world.repository("client")).user("The walrus plan"), 25)
    record = world.data / "rescue.json"
    with serving(world) as tools:
        assert "walrus" not in tools("mem_context")
        for _ in range(600):
            if record.exists() and record.stat().st_size:
                break
            time.sleep(0.05)
    assert world.files_holding("walrus")


def test_a_repository_that_was_moved_and_not_reopened_keeps_its_last_session(world):
    client = world.repository("client")
    texts(world, client)
    session = aged(Claude(world, cwd=client).user("The walrus plan"), 20)
    moved = client.rename(world.home / "shelved")
    spare_time(world)
    session.path.unlink()
    assert texts(world, moved) == ["The walrus plan"]
