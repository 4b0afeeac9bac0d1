"""Every way to read, taken past an excluded folder, a project that is off and a hidden pattern.

A new command, tool or method fails these tests until it has a row in a table here.
"""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from click.testing import CliRunner

import moorline
from moorline.ports.cli import cli
from moorline.ports.mcp.tools import TOOLS
from tests.support import reference
from tests.support.server import serving
from tests.support.transcripts import Claude
from tests.support.world import REPOSITORY, World

EXCLUDED, OFF, HIDDEN = "quokkamuffin", "narwhalbagel", "ocelotwaffle"
SECRET_SESSION = "5ec2e700-0000-4000-8000-000000000000"
OPEN_SESSION = "09e40000-0000-4000-8000-000000000000"
# Each lacks a letter, so that a reply may repeat it, and a respelling would give the word away.
NEAR = ["quokkamufin", "narwhalbagl", "ocelotwafle"]
NAMES = ["QuokkamufinLedger", "NarwhalbaglLedger", "OcelotwafleLedger", "walrus_total"]
QUERY = " ".join(["walrus", *NEAR])
POINTERS = [f"h{number}" for number in range(1, 22)]
POLICY = 'allow_scripts = true\nexclude = ["~/shop/private"]\nsecret_patterns = ["(?i)%s"]'

COMMANDS = {
    "": [[], ["--json"], ["-C", "../client"]],
    "search": [[QUERY], ["--since", "3d"], ["walrus", "--project", "client"]],
    "sessions": [
        [],
        ["walrus"],
        ["--subagents"],
        ["--open"],
        ["--file", "ledger"],
        ["--branch", "feat"],
    ],
    "show": [[OPEN_SESSION], [SECRET_SESSION[:4]], *([pointer] for pointer in POINTERS)],
    "blame": [["src"], ["private"]],
    "resolve": [NAMES],
    "read": [["client:n1"], ["n1"], *([pointer, "--around", "5"] for pointer in POINTERS)],
    "context": [[], ["--card"], ["--session", SECRET_SESSION[:4]]],
    "brief": [[], ["--json"]],
    "check": [[], ["../plan.md"]],
    "relay": [[word] for word in NEAR],
    "ask": [[QUERY]],
    "note list": [[]],
    "note show": [["n1", "--revisions"], ["client:n1"]],
    "dream": [[]],
    "dream show": [[]],
    "sweep": [[]],
    "view": [["-o", "../out/page.html"]],
    "stats": [[]],
    "replay": [[]],
    "audit": [[]],
    "doctor": [[]],
    "project show": [[]],
    "export": [["../out"], ["--history"]],
}
TOOL_CALLS = {
    "mem_context": [{}, {"session_id": SECRET_SESSION[:4]}, {"session_id": OPEN_SESSION}],
    "mem_search": [{"query": QUERY}, {"query": "walrus", "project": "client"}],
    "mem_sessions": [{}, {"query": "walrus"}, {"query": "open ends"}, {"path": "src"}],
    "mem_conversation": [{"id": id} for id in (OPEN_SESSION, SECRET_SESSION[:4], *POINTERS)],
    "mem_get_observation": [{"id": id} for id in ("n1", "client:n1", *POINTERS)],
    "mem_timeline": [{"observation_id": id} for id in POINTERS],
    "mem_resolve": [{"names": NAMES}],
    "mem_check": [{}, {"text": " and ".join(NAMES)}],
    "mem_relay": [{"query": word} for word in NEAR],
    "mem_stats": [{}],
    "mem_save": [{"title": "Walrus", "content": "See walrus_total."}],
}
METHODS = {
    "memory.ask": lambda call: call(QUERY, model=lambda system, prompt: f"DONE: {prompt}"),
    "memory.brief.lines": lambda call: call(),
    "memory.notes.get": lambda call: call("n1"),
    "memory.notes.list": lambda call: call(inactive=True),
    "memory.notes.revisions": lambda call: call("n1"),
    "memory.notes.advice": lambda call: call(moorline.Note("Walrus", "The walrus is not here")),
    "memory.recall.search": lambda call: [call(QUERY), call(QUERY).remarks],
    "memory.recall.resolve": lambda call: call(NAMES),
    "memory.recall.read": lambda call: attempts(call, POINTERS),
    "memory.recall.timeline": lambda call: attempts(call, POINTERS),
    "memory.recall.context": lambda call: [call(), call(card=True)],
    "memory.recall.check": lambda call: call(" and ".join(NAMES)),
    "memory.recall.relay": lambda call: list(map(call, NEAR)),
    "memory.history.sessions": lambda call: call(subagents=True),
    "memory.history.open_ends": lambda call: call(),
    "memory.history.blame": lambda call: call("src"),
    "memory.history.conversation": lambda call: attempts(call, POINTERS),
    "memory.history.events": lambda call: list(call()),
    "memory.history.stats": lambda call: call(),
    "memory.history.replay": lambda call: call(),
    "memory.history.audit": lambda call: call(),
    "memory.projects.current": lambda call: call(),
    "memory.dreams.draft": lambda call: call(),
    "memory.dreams.pending": lambda call: call(),
    "memory.exchange.export_markdown": lambda call: list(map(Path.read_text, call("../out"))),
    "memory.upkeep.sweep": lambda call: call(),
}
# These give no stored text, or are the user's way to erase it or to carry all of it elsewhere.
NOT_READS = """
    install uninstall selftest completion hook mcp sync trust redact import backup restore merge
    note note_add note_edit note_pin note_unpin note_verify note_retract note_revert
    dream_approve dream_undo dream_discard brief_keep brief_drop
    project project_list project_link project_new project_adopt project_grant project_off project_on
    forget forget_note forget_event forget_session forget_project forget_literal
    mem_update mem_pin mem_unpin
    notes.save notes.update notes.verify notes.pin notes.unpin notes.retract notes.revert
    history.sync projects.link projects.adopt projects.grant projects.revoke projects.switch
    forget.note forget.event forget.session forget.project forget.literal
    dreams.approve dreams.undo dreams.discard brief.keep brief.drop
    exchange.import_markdown exchange.import_claude_memory exchange.import_engram
""".split()


def attempts(call, arguments):
    results = []
    for argument in arguments:
        try:
            results.append(call(argument))
        except moorline.NotFound as error:
            results.append(error)
    return results


def work_on(session, word):
    name = f"{word.title()}Ledger"
    session.user(f"The walrus total is in {name}, by {word}", gitBranch=f"feat/{word}")
    session.create(f"src/{word}_ledger.py", f"class {name}: ...\ndef walrus_total(): '{word}'")
    session.agent(f"The walrus is in {name}.").compact(f"Use {name} and walrus_total.")
    return session.user(f"Now the walrus of {word}").save()


def archived(root):
    """Returns a world in which all was stored and indexed before any of it was restricted."""
    world = World(root)
    client = world.repository("client")
    private = world.write("shop/private/ledger.py", f"def walrus_total(): '{EXCLUDED}'").parent
    world.write("plan.md", " and ".join(NAMES))
    world.policy("allow_scripts = true")
    work_on(Claude(world, OPEN_SESSION), HIDDEN)
    secret = work_on(Claude(world, SECRET_SESSION, cwd=private), EXCLUDED)
    secret.subagent("a1").user(f"Find the walrus of {EXCLUDED}").save()
    work_on(Claude(world, cwd=client), OFF)
    with world.open(client) as memory:
        memory.notes.save("Walrus", f"It is {OFF}")
        memory.history.sync()
    with world.open() as memory:
        memory.notes.save("Walrus", f"The walrus is {HIDDEN}")
        memory.projects.grant("client")
        memory.history.sync()
    return world


def restrict(world):
    with world.open(world.home / "client") as memory:
        memory.projects.switch(off=True)
    world.policy(POLICY % HIDDEN)
    return world


@pytest.fixture(scope="module")
def restricted(tmp_path_factory):
    return restrict(archived(tmp_path_factory.mktemp("screening")))


def leaks(text):
    return re.findall(f"(?i){EXCLUDED}|{OFF}|{HIDDEN}|{SECRET_SESSION[:8]}", text)


def printed(world, name, monkeypatch):
    monkeypatch.chdir(world.project)
    texts = []
    with world.entered():
        for arguments in COMMANDS[name]:
            result = CliRunner().invoke(cli, [*name.split(), *arguments])
            assert result.exit_code in (0, 1) and "A bug" not in result.output, result.output
            texts.append(result.output)
    return "".join([*texts, *(path.read_text() for path in world.home.glob("out/*"))])


def test_every_command_tool_and_method_is_in_a_table(restricted):
    commands = {path.removeprefix("moorline ") for path in list(reference.commands())[1:]}
    unlisted = [name.replace(" ", "_") for name in commands - set(COMMANDS)]
    unlisted += set(TOOLS) - set(TOOL_CALLS)
    methods = set(reference.methods(restricted)) - set(METHODS)
    unlisted += [name.removeprefix("memory.") for name in methods]
    assert sorted(unlisted) == sorted(NOT_READS)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_shows_nothing_that_is_restricted(restricted, name, monkeypatch):
    assert leaks(printed(restricted, name, monkeypatch)) == []


def test_the_same_commands_show_it_all_when_nothing_is_restricted(tmp_path, monkeypatch):
    world = archived(tmp_path)
    for name in ("search", "sessions", "show", "resolve", "read", "relay", "export"):
        assert EXCLUDED in printed(world, name, monkeypatch).lower(), name


def test_a_tool_shows_nothing_that_is_restricted(restricted):
    with serving(restricted) as tools:
        for name, calls in TOOL_CALLS.items():
            replies = [tools.result(name, **arguments).content[0].text for arguments in calls]
            assert leaks("".join(replies)) == [], name
            assert "A bug" not in "".join(replies), name


@pytest.mark.parametrize("name", METHODS)
def test_a_method_returns_nothing_that_is_restricted(restricted, name, monkeypatch):
    monkeypatch.chdir(restricted.project)
    with restricted.open() as memory:
        method = memory
        for part in name.split(".")[1:]:
            method = getattr(method, part)
        assert leaks(repr(METHODS[name](method))) == []


def test_the_hook_gives_nothing_that_is_restricted(restricted):
    card = restricted.hook("compact", OPEN_SESSION)
    assert "walrus" in card
    assert leaks(restricted.hook() + card) == []


def test_restricted_words_cannot_be_confirmed_by_asking_for_them(restricted):
    with restricted.open() as memory:
        for word in (EXCLUDED, HIDDEN):
            found = memory.recall.search(word)
            assert (found, found.unmatched) == ([], (word,))
            assert memory.recall.search("walrus", path=word) == []
            assert memory.history.sessions(branch=word) == []
            assert memory.history.sessions(path=word) == []
        figures = memory.history.stats()
        assert (figures.sessions, figures.events) == (1, len(list(memory.history.events())))


@pytest.mark.posix
def test_a_search_of_every_project_keeps_to_the_same_rules(restricted):
    status, shown = restricted.at_terminal("search", "--all-projects", QUERY)
    assert (status, leaks(shown)) == (0, [])
    assert "walrus" in shown


@pytest.mark.posix
def test_the_allow_list_binds_grants_and_a_search_of_every_project(tmp_path):
    world = archived(tmp_path)
    Claude(world, cwd=world.home / "client").user("A new platypus").save()
    world.policy('allow_list_only = true\nallow = ["~/shop"]')
    assert OFF not in world.at_terminal("search", "--all-projects", "walrus")[1].lower()
    assert OFF not in world.run("search", "walrus").stdout.lower()
    assert world.files_holding("platypus") == []


def test_a_handle_that_is_open_follows_the_policy(tmp_path):
    world = archived(tmp_path)
    with world.open() as memory:
        assert len(set(map(str.lower, leaks(repr(memory.recall.search("walrus")))))) == 4
        restrict(world)
        assert leaks(repr(memory.recall.search("walrus"))) == []


@pytest.mark.parametrize(
    ("folder", "written"), [("caf\xe9", "cafe\u0301"), ("cafe\u0301", "caf\xe9")]
)
def test_a_folder_is_excluded_in_either_unicode_form(world, folder, written):
    world.policy(f'exclude = ["~/{written}"]')
    assert world.reply(cwd=world.repository(folder)) == {}


def test_each_threads_search_has_its_own_remarks(restricted):
    words = [f"zzyzx{'q' * length}" for length in range(40)]
    with restricted.open() as memory, ThreadPoolExecutor(4) as pool:
        results = list(pool.map(memory.recall.search, words))
    assert [found.unmatched for found in results] == [(word,) for word in words]


def test_only_the_gateway_makes_a_handle_or_a_view_of_history():
    source = REPOSITORY / "src/moorline"
    makers = [
        path.relative_to(source).parts[0]
        for path in source.rglob("*.py")
        if re.search(r"\b(?:Access|ArchiveView)\(", path.read_text("utf-8"))
    ]
    assert set(makers) == {"gateway"}
