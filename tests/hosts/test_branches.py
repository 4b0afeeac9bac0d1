"""Which turns are rewound, when a session has branches or its host deletes messages."""

import json

import pytest

from tests.support.transcripts import Claude, Qwen


class Clients:
    """One session, in which each client goes on from its own leaf."""

    def __init__(self, world, builder, syncs):
        self.world, self.syncs = world, syncs
        self.session = builder(world).user("Start").agent("Started.")
        self.leaves = dict.fromkeys("AB", self.session.leaf)

    def say(self, client, prompt=None):
        self.session.leaf = self.leaves[client]
        if prompt:
            self.session.user(prompt)
        self.leaves[client] = self.session.agent(f"After {prompt}").save().leaf
        if self.syncs:
            self.world.events()


@pytest.fixture(params=[(Claude, False), (Claude, True), (Qwen, True)])
def clients(request, world):
    return Clients(world, *request.param)


def test_branches_that_are_continued_are_live(world, clients):
    for turn in ("A1", "B1", "A2", "B2", "A3"):
        clients.say(turn[0], turn)
    assert world.texts() == ["Start", "A1", "B1", "A2", "B2", "A3"]
    assert not any(event.rewound for event in world.events())


def test_a_reply_continues_a_branch_too(world, clients):
    clients.say("A", "A1")
    clients.say("B", "B1")
    clients.say("A")
    assert world.texts() == ["Start", "A1", "B1"]


def test_a_rewind_in_one_client_spares_the_other(world, clients):
    clients.say("A", "A1")
    before = clients.leaves["A"]
    for turn in ("B1", "A2", "B2", "A3", "B3"):
        clients.say(turn[0], turn)
    clients.leaves["A"] = before
    clients.say("A", "A4")
    assert world.texts() == ["Start", "A1", "B1", "B2", "B3", "A4"]
    assert "After A2" not in world.texts("agent")


def test_what_was_rewound_inside_a_continued_branch_stays_rewound(world, clients):
    clients.say("A", "A1")
    before = clients.leaves["A"]
    clients.say("A", "A mistake")
    clients.leaves["A"] = before
    for turn in ("A2", "B1", "A3"):
        clients.say(turn[0], turn)
    assert world.texts() == ["Start", "A1", "A2", "B1", "A3"]


def test_a_late_record_of_a_cancelled_turn_does_not_revive_it(world, session):
    before = session.user("Start").agent("Started.").leaf
    cancelled = session.user("A mistake").leaf
    session.user("Better", parentUuid=before).add("progress", parentUuid=cancelled).save()
    assert world.texts() == ["Start", "Better"]


def write_cline(world, suffix, document):
    world.write(f".cline/data/sessions/1_a/1_a{suffix}", json.dumps(document))


def cline_says(world, *prompts, ids=True):
    messages = [
        {"id": ids and text, "role": "user", "content": f"<user_input>{text}</user_input>"}
        for text in prompts
    ]
    write_cline(world, ".json", {"cwd": str(world.project)})
    write_cline(world, ".messages.json", {"messages": messages})
    return world.texts()


@pytest.mark.parametrize("ids", [True, False])
def test_a_message_that_cline_takes_back_is_rewound(world, ids):
    cline_says(world, "Delete the walrus table at once", "And its backup", ids=ids)
    assert cline_says(world, "Keep every table", ids=ids) == ["Keep every table"]
    with world.open() as memory:
        assert memory.history.sessions()[0].title == "Keep every table"
        assert "walrus" not in memory.recall.context(card=True)


def test_clines_earlier_compactions_are_not_taken_back(world):
    for count in (1, 2):
        write_cline(world, ".compaction.json", {"source_message_count": count, "messages": []})
        cline_says(world, *["One", "Two"][:count])
    assert [event.rewound for event in world.events() if event.kind == "compaction"] == [False] * 2
