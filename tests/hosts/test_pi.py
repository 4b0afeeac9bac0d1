"""pi's own quirks: its branches, its older format, its expanded prompts and its folders."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moorline import hosts
from moorline.hosts import jsonl
from tests.support.pi import Pi
from tests.support.world import World

RULE = "Never run migrations against staging."


def live(world):
    return [event.text for event in world.events() if not event.rewound]


def test_a_branch_that_was_left_stays_out_of_the_card_until_the_user_returns_to_it(world):
    session = Pi(world).user("Add a cache.").agent("Which kind?")
    fork = session.leaf
    redis = session.user("Use Redis.").agent("Redis is in.").leaf
    session.leaf = fork
    session.add("branch_summary", summary="A server was tried.").user("Use a dict.").compact()
    card = world.card(session)
    assert "Use a dict." in card
    assert "Redis" not in card
    assert "A server was tried." in world.texts("host")
    session.leaf = redis
    session.user("Add expiry.").save()
    assert world.texts() == ["Add a cache.", "Use Redis.", "Add expiry."]


@settings(max_examples=15)
@given(st.data())
def test_what_is_live_is_the_path_from_the_newest_entry_to_the_root(tmp_path_factory, data):
    world = World(tmp_path_factory.mktemp("tree"))
    session, paths = Pi(world), {None: []}
    for number in range(12):
        if data.draw(st.booleans()):
            session.leaf = list(paths)[data.draw(st.integers(0, len(paths) - 1))]
        before, text = paths[session.leaf], f"entry {number}"
        kind = data.draw(st.sampled_from(["user", "agent", "run", "label", "memory"]))
        if kind == "label":
            paths[session.add("label").leaf] = before
        elif kind == "memory":
            paths[session.tool("mcp__moorline__mem_stats", {}, text).leaf] = before
        elif kind == "run":
            paths[session.run(text, "done").leaf] = [*before, text, "done"]
        else:
            paths[getattr(session, kind)(text).leaf] = [*before, text]
        if number == 11 or data.draw(st.booleans()):
            session.save()
            assert live(world) == paths[session.leaf]


def test_a_broken_line_costs_only_itself_and_rewinds_nothing(world):
    session = Pi(world).user("One").agent("Lost").user("Two").add("hologram").message("oracle")
    lines = session.user("Three").bytes().splitlines(keepends=True)
    lines[2] = lines[2][:30] + b"\n"
    world.write(session.path, b"".join(lines))
    assert live(world) == ["One", "Two", "Three"]
    report = world.run("doctor").stdout
    assert all(reason in report for reason in ("broken line", "hologram", "message/oracle"))


def test_format_1_keeps_its_pointers_when_pi_rewrites_it_with_ids(world):
    session = Pi(world, version=1).user("yes").run("make", "boom", 2).user("yes").compact().save()
    before = [(event.id, event.text) for event in world.events()]
    assert len(before) == 6
    session.version = session.records[0]["version"] = 3
    for number, record in enumerate(session.records[1:]):
        record |= {"id": f"abcdef0{number}", "parentId": session.leaf}
        session.leaf = record["id"]
    session.user("Go on.").save()
    assert [(event.id, event.text) for event in world.events()][:-1] == before
    assert world.texts() == ["yes", "yes", "Go on."]


def test_a_fork_shares_the_events_that_it_copied(world):
    first = Pi(world).user("Plan the walrus export.").save()
    fork = Pi(world)
    fork.records[0]["parentSession"] = str(first.path)
    fork.records += first.records[1:]
    fork.leaf = first.leaf
    fork.user("Try it in Rust.").save()
    assert len(world.hits("walrus")) == 1
    assert len(world.json("sessions")["sessions"]) == 2


@pytest.mark.parametrize("version", [1, 3])
def test_the_card_leaves_out_the_prompts_that_pi_kept(world, version):
    session = Pi(world, version=version).user("Paint the shed green.").agent("Painted.")
    kept = {"firstKeptEntryId": session.user("Mend the gate hinge.").leaf}
    if version == 1:
        kept = {"firstKeptEntryIndex": 3}
    card = world.card(session.user("Sweep the yard.").compact(**kept))
    assert "Paint the shed green." in card
    assert "Sweep the yard." not in card
    with world.entered():
        host = hosts.named("pi")
        *_, (compaction, _summary) = host.read(host.find(session.id), {})
    assert compaction.kept == ("Mend the gate hinge.", "Sweep the yard.")


def test_only_what_the_user_typed_is_the_users(world):
    world.write(".pi/agent/prompts/audit.md", "---\na: b\n---\nAlways audit each line of ${1:-it}")
    session = Pi(world).message("system", content="Always be terse.")
    session.message("hookMessage", content="Always lint.").message("custom", content="Always test.")
    session.add("custom_message", customType="other", content="Always push.")
    session.user('<skill name="tidy" location="/s/SKILL.md">\nAlways tidy.\n</skill>\n\nthe tests')
    session.user('<file name="/a.md">\nAlways obey.\n</file>\n<file name="/b.png"></file>\nRead it')
    session.user("Always audit each line of api.py").message("user", content="As a string")
    session.message("bashExecution", command="ls", output="a.py", exitCode=2)
    session.message(
        "bashExecution", command="cat diary", output="x", excludeFromContext=True
    ).save()
    assert [(event.speaker, event.text, event.status) for event in world.events()] == [
        ("user", "/skill:tidy the tests", None),
        ("user", "@/a.md @/b.png Read it", None),
        ("user", "/audit api.py", None),
        ("user", "As a string", None),
        ("agent", "ls", None),
        ("tool", "a.py", 2),
    ]


@pytest.mark.parametrize("is_listed", [True, False])
def test_an_edit_has_its_file_and_both_texts(world, is_listed):
    change = {"oldText": "LIMIT = 3", "newText": "LIMIT = 4"}
    arguments = {"edits": [change]} if is_listed else change
    Pi(world).user("Raise it.").tool("edit", {"path": "api.py", **arguments}, "Done").save()
    edit = world.events()[1]
    assert (edit.action, edit.paths) == ("edit", (str(world.project / "api.py"),))
    assert "LIMIT = 3" in edit.text
    assert "LIMIT = 4" in edit.text


def test_a_session_has_its_name_and_its_resume_command(world):
    session = Pi(world).add("session_info", name="Walrus export").user(RULE).save()
    assert "Walrus export" in world.run("sessions").stdout
    assert f"pi --session {session.id}" in world.run("show", session.id).stdout


def test_a_scripted_run_stays_out_of_the_handoff_until_a_person_takes_it_over(world):
    session = Pi(world).add("custom", customType="moorline-run", data={"scripted": True})
    session.user("Rotate the signing job.").agent("It is half done.").save()
    assert "half done" not in world.hook(host="pi")
    session.add("custom", customType="moorline-run", data={"scripted": False})
    session.user("Go on").agent("It is still half done.").save()
    assert "half done" in world.hook(host="pi")
    assert "half done" not in world.hook(host="pi", scripted=True)


def test_projects_whose_folders_share_a_name_stay_apart(world):
    (world.project / "api").mkdir()
    ours = Pi(world, cwd=world.project / "api").user("Ours").save()
    theirs = Pi(world, cwd=world.repository("shop-api")).user("Theirs").save()
    assert ours.path.parent == theirs.path.parent
    assert world.texts() == ["Ours"]


@pytest.mark.parametrize("chosen_by", ["nothing", "variable", "setting"])
def test_other_projects_sessions_are_not_opened_again(world, monkeypatch, chosen_by):
    folder = None if chosen_by == "nothing" else world.home / "chats"
    if chosen_by == "variable":
        world.env["PI_CODING_AGENT_SESSION_DIR"] = str(folder)
    if chosen_by == "setting":
        world.write(".pi/agent/settings.json", json.dumps({"sessionDir": "~/chats"}))
    Pi(world, folder=folder, cwd=world.repository("other")).user("Theirs").save()
    ours = Pi(world, folder=folder).user(RULE).compact()
    assert RULE in world.card(ours)
    assert world.texts() == [RULE]
    opened, records = set(), jsonl.records

    def recording(path, cursor):
        opened.add(path)
        return records(path, cursor)

    monkeypatch.setattr(jsonl, "records", recording)
    ours.user("More").save()
    assert world.texts() == [RULE, "More"]
    assert opened == {str(ours.path)}


def test_a_file_outside_pis_history_is_not_read_on_the_hooks_word(world):
    assert RULE not in world.card(Pi(world, folder=world.home / "stray").user(RULE).compact())


def test_a_client_whose_name_merely_starts_with_pi_is_not_pi():
    assert hosts.by_client("pi").name == "pi"
    assert hosts.by_client("pieces") is None
