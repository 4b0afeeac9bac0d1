"""`blame` takes a line number, and sees what shell commands changed."""

import pytest

from moorline.text import shell_edits


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("sed -i 's/a/b/' src/a.py b.py", ["src/a.py", "b.py"]),
        ("sed -i '' -e 's/a > b/c/' -e 1d a.py", ["a.py"]),
        ("sed -E -i.bak s/a/b/ Makefile", ["Makefile"]),
        ("cd src && perl -0pi -e 's/a/b/' a.py", ["src/a.py"]),
        ('for f in a.py b.py; do sed -i 1d "$f"; done', ["a.py", "b.py"]),
        ("f=src/a.py; sed -i 1d $f", ["src/a.py"]),
        ("echo x >> .gitignore", [".gitignore"]),
        ('printf x >"my notes.md" 2>&1', ["my notes.md"]),
        ("cat >> a.py <<'EOF'\nif a > b.c: rm\nEOF\ntouch b.py", ["a.py", "b.py"]),
        ("make | tee -a build.log", ["build.log"]),
        ("git mv a.py b.py", ["a.py", "b.py"]),
        ("mv a.py src", ["a.py", "src/a.py"]),
        ("cp -p a.py b.py && rm -f c.py", ["b.py", "c.py"]),
        ("python3 - <<'EOF'\np = 'a.py'\ns = open('b.py').read()\nopen(p, 'w')\nEOF", ["a.py"]),
        ("python - <<EOF\nPath('a.py').write_text(s)\nEOF", ["a.py"]),
        ("sed -n 1,5p a.py 2>/dev/null", []),
        ("perl -Mstrict -ne print a.py", []),
        ("grep -i 'a > b.py' a.py >&2", []),
        ('git commit -m "mv a.py -> b.py"', []),
        ("git rm --cached a.py", []),
        ("[[ a > b ]] && echo x > $UNKNOWN", []),
        ("# mv a.py b.py > c.py", []),
    ],
)
def test_a_command_names_the_files_that_it_changes(command, files):
    assert [edit.path for edit in shell_edits.of(command)] == files


def blamed(world, path):
    with world.open() as memory:
        found = memory.history.blame(path)
    return [change.request.text for one in found for change in one.changes]


@pytest.mark.parametrize("place", [":120", ":120:5", ":120-130", ":120:", "#L120-L130"])
def test_a_line_number_gives_the_files_sessions(world, session, place):
    session.user("Round it").edit("src/a.py", "a", "b").save()
    assert blamed(world, f"src/a.py{place}") == ["Round it"]


@pytest.mark.parametrize(
    ("command", "output", "status", "is_seen"),
    [
        ("sed -i s/a/b/ src/a.py", "", 0, True),
        ("sed -i s/a/b/ src/*.py", "", 0, True),
        ("sed -i s/a/b/ *.py", "", 0, False),
        ("cat > b.py <<EOF\nx\nEOF\nmv b.py src/a.py", "", 0, True),
        ("sed -i s/a/b/ src/a.py && pytest", "1 failed", 1, True),
        ("sed -i s/a/b src/a.py && pytest", "sed: unterminated command", 1, False),
        ("false && rm src/a.py", "", 1, False),
        ("cat src/a.py > /tmp/copy/src/a.py", "", 0, False),
    ],
)
def test_a_change_by_a_command_is_blamed_if_it_took_effect(
    world, session, command, output, status, is_seen
):
    session.user("Rename it").run(command, output, status).save()
    assert blamed(world, "src/a.py") == ["Rename it"] * is_seen


def test_a_command_may_both_change_and_commit(world, session):
    session.user("Bump it").run("echo 2 > VERSION && git commit -am x", "[main 4be1a90] Bump")
    session.save()
    assert 'next commit 4be1a90 "Bump"' in world.run("blame", "VERSION").stdout
