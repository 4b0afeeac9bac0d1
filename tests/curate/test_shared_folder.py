"""Exporting to, and importing from, a folder that others write to."""

import pytest

from moorline.errors import Invalid


@pytest.fixture
def shared(scripted):
    return scripted.home / "shared"


def exported(world, shared, title="Port", content="It is 8421"):
    with world.open() as memory:
        note = memory.notes.save(title, content)
        memory.exchange.export_markdown(shared)
    return shared / f"{note.uuid}.md"


def edit(path, old, new):
    assert old in path.read_text("utf-8")
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


@pytest.mark.parametrize(("year", "reason"), [("'20", "has changes"), ("'21", "is newer")])
def test_an_edited_or_newer_file_is_left_and_then_imported(world, shared, year, reason):
    path = exported(world, shared)
    edit(path, "is 8421", "is 9000")
    edit(path, "updated: '20", f"updated: {year}")
    before = path.read_bytes()
    with world.open() as memory:
        result = memory.exchange.export_markdown(shared)
        assert (result, path.read_bytes()) == ([], before)
        assert reason in dict(result.left)[path]
        assert memory.exchange.import_markdown(shared).updated == ("n1",)
        assert memory.exchange.export_markdown(shared) == [path]
    assert "is 9000" in path.read_text("utf-8")


def test_the_command_names_the_file_that_it_left_and_lets_the_import_follow(world, shared):
    path = exported(world, shared)
    edit(path, "is 8421", "is 9000")
    assert f"Left {path}: it has changes that n1 lacks." in world.run("export", shared).stdout
    world.run("forget", "project")
    world.run("import", shared, status=1)
    assert world.json("import", shared, "--project", "shop")["added"] == ["n2"]


def test_a_file_in_mid_merge_is_left_and_an_outdated_one_is_written(world, shared):
    broken, outdated = exported(world, shared), exported(world, shared, "Host", "See [[n1]]")
    edit(broken, "It is 8421", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> theirs")
    with world.open() as memory:
        memory.notes.update("n2", content="It is db1")
        result = memory.exchange.export_markdown(shared)
    assert (result, [path for path, _ in result.left]) == ([outdated], [broken])
    assert "db1" in outdated.read_text("utf-8")
    assert "<<<<<<<" in broken.read_text("utf-8")


def test_a_forgotten_notes_file_is_removed_and_a_teammates_stays(world, shared):
    gone, linking = exported(world, shared), exported(world, shared, "Host", "See [[n1]]")
    other = world.write(shared / "00000000-0000-4000-8000-000000000000.md", "A teammate's")
    world.run("forget", "note", "n1")
    with world.open() as memory:
        result = memory.exchange.export_markdown(shared)
    assert (result, result.removed) == ([linking], [gone])
    assert set(shared.iterdir()) == {linking, other}


@pytest.mark.parametrize("literal", ["48151623", "Rosalind Featherstonehaugh"])
@pytest.mark.parametrize("is_edited", [False, True])
def test_a_forgotten_literal_leaves_the_export_and_is_not_imported(
    world, shared, literal, is_edited
):
    path = exported(world, shared, f"{literal} opens it", f"Ask for {literal}\nat the door")
    if is_edited:
        edit(path, "at the door", "at the gate")
    world.write("old/copy.md", path.read_text("utf-8"))
    world.run("forget", "literal", stdin=literal)
    with world.open() as memory:
        assert bool(memory.exchange.export_markdown(shared).left) == is_edited
        assert not memory.exchange.import_markdown(world.home / "old").refused
    assert literal not in path.read_text("utf-8")
    assert ("at the gate" in path.read_text("utf-8")) == is_edited
    assert world.files_holding(literal) == []


def test_a_forgotten_project_is_imported_only_when_the_user_names_it(world, shared):
    exported(world, shared)
    world.run("forget", "project")
    with world.open() as memory:
        assert "forgotten with its project" in memory.exchange.import_markdown(shared).refused[0][1]
        with pytest.raises(Invalid, match="This project is shop"):
            memory.exchange.import_markdown(shared, project="blog")
        memory._access.actor = "agent"
        assert memory.exchange.import_markdown(shared, project="shop").refused
    with world.open() as memory:
        assert memory.exchange.import_markdown(shared, project="shop").added == ("n2",)


@pytest.mark.parametrize(
    ("field", "status"),
    [
        ("status: Accepted", "active"),
        ("status: Superseded by ADR-7", "superseded"),
        ("status: deprecated", "retracted"),
        ("author: Jane Doe", "active"),
        ("author: [Jane Doe, John Doe]", "active"),
        ("scope: backend", "active"),
    ],
)
def test_another_tools_front_matter_is_imported(world, field, status):
    world.write("adr/use-postgres.markdown", f"---\n{field}\n---\nWe use Postgres.")
    with world.open() as memory:
        result = memory.exchange.import_markdown(world.home / "adr")
        note = memory.notes.get(*result.added)
    assert (note.status, note.author, note.scope) == (status, "import", "project")
    assert field.partition(":")[0] in result.notices[0]
