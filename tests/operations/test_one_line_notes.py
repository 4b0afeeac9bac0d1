"""A note that is only its title."""

from tests.support.server import serving

RULE = "Never touch vendor/"


def test_it_is_saved_and_shown_once_everywhere(world):
    assert world.run("note", "add", RULE).stdout == "Saved n1.\n"
    for arguments in (["read", "n1"], ["search", "vendor"], ["context"], ["note", "list"]):
        assert world.run(*arguments).stdout.count(RULE) == 1, arguments


def test_a_terminal_is_not_asked_for_more_and_a_pipe_still_gives_the_content(world):
    assert world.at_terminal("note", "add", RULE, typed="") == (0, "Saved n1.\r\n")
    world.run("note", "add", "Vendor", stdin="It is generated.")
    assert world.json("note", "show", "n2")["note"]["content"] == "It is generated."
    world.run("note", "add", "Vendor", "-", status=1)


def test_an_agent_can_save_one(world):
    with serving(world) as tools:
        assert tools("mem_save", title=RULE).startswith("Saved n1.")


def test_rewording_it_leaves_nothing_of_the_old_wording(world):
    with world.open() as memory:
        memory.notes.save(RULE)
        assert memory.notes.update("n1", title="Patch vendor/").content == "Patch vendor/"


def test_a_long_one_keeps_its_end_in_the_index(world):
    line = f"Deploy from {'the release branch or ' * 10}main, but never on Friday"
    with world.open() as memory:
        memory.notes.save(line)
        assert line in memory.recall.context()
