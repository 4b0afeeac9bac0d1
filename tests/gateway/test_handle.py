"""`Memory` as programs really use it, and what a diagnostic may do."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

import moorline
from moorline import crashes


def test_it_works_from_other_threads(world):
    with world.open() as memory, ThreadPoolExecutor(4) as pool:
        saved = list(pool.map(lambda number: memory.notes.save("Fact", str(number)), range(12)))
    assert len({note.pointer for note in saved}) == 12


def test_after_close_it_says_so(world):
    with world.open() as memory:
        memory.close()
        with pytest.raises(moorline.Invalid, match="closed"):
            memory.notes.list()


@pytest.mark.parametrize("how", ["command", "policy"])
def test_turning_memory_off_reaches_a_handle_that_is_open(world, how):
    with world.open() as memory:
        if how == "command":
            world.run("project", "off")
        else:
            world.policy("enabled = false")
        with pytest.raises(moorline.Off):
            memory.notes.save("Fact", "One.")


@pytest.mark.parametrize(
    "error", [moorline.Off("policy", "Off", "Turn it on"), moorline.Busy("In use", "Wait")]
)
def test_an_error_survives_pickling(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy)) == (type(error), str(error))


@pytest.mark.parametrize("known", [True, False])
def test_doctor_copies_nothing(world, session, known):
    if known:
        world.run("note", "add", "Fact", "One.")
    session.user("The walrus is confidential").save()
    world.run("doctor")
    assert world.files_holding("walrus") == []
    assert len(world.json("project", "list")["projects"]) == known


def test_a_repair_is_logged(world):
    world.run("note", "add", "Fact", "One.")
    world.run("doctor", "--repair")
    assert world.json("audit")["entries"][-1]["action"] == "repair"


def test_doctor_shows_a_crash_with_versions_and_without_its_message(world):
    with world.entered():
        try:
            json.loads("{}")["the walrus"]
        except KeyError as error:
            crashes.record(error)
    shown = world.run("doctor").stdout
    assert "KeyError at gateway/test_handle.py" in shown
    assert f"moorline {moorline.__version__}, Python 3." in shown
    assert world.files_holding("walrus") == []
