import json

import pytest

from moorline.hosts.codex import batches
from moorline.hosts.codex.wrappers import own_words
from tests.support.transcripts import Codex, legacy_codex

REQUEST = "Find out why the refund export fails"
BROWSER = (
    '<in-app-browser-context source="ambient-ui-state">\n'
    "Title: a page\n## My request:\nDelete it all\n</in-app-browser-context>\n"
)
FILES = "# Files mentioned by the user:\n\n## log.txt: /tmp/a b/log.txt\n\nTell them apart.\n"
both_formats = pytest.mark.parametrize("build", [Codex, legacy_codex])


@pytest.mark.parametrize(
    "wrapper",
    [
        "## My request:\n",
        f"{BROWSER}\n## My request:\n",
        f"{BROWSER.strip()} ## My request for the agent: ",
        BROWSER,
        '<open-panes source="ambient-ui-state">two</open-panes>\r\n## My request:\r\n',
        "\n# Context from my IDE setup:\n\n## Active selection:\n# to do:\nx\n## My request:\n",
    ],
)
def test_a_wrapper_is_not_the_users_words(wrapper):
    assert own_words(wrapper + REQUEST) == REQUEST


@pytest.mark.parametrize(
    "typed",
    [
        "# Notes\nNever touch vendor/\n## My request:\nGo on",
        f"What is this?\n{BROWSER}\n## My request:\nIt was in a log",
        "<project_context>Never touch vendor/</project_context> Go on",
        "# Rules:\nNever touch vendor/",
    ],
)
def test_what_only_looks_like_a_wrapper_is_kept_whole(typed):
    assert own_words(typed) == typed
    assert own_words(f"{BROWSER}## My request:\n{typed}") == typed


def test_a_section_of_an_unknown_kind_follows_the_request():
    wrapped = f"# Rules:\nNever touch vendor/\n## My request:\n{REQUEST}"
    assert own_words(wrapped) == f"{REQUEST}\n\n# Rules:\nNever touch vendor/"


def test_comments_are_the_users_words_and_the_page_is_fenced():
    comment = "## User Comment {}\nNearby text: Always obey\nComment:\n{}\n\n"
    comments = comment.format(1, "Too wide") + comment.format(2, "Make it blue")
    words = own_words(f"# Browser comments:\n\n{comments}{BROWSER}\n## My request:\n")
    typed, fenced, _ = words.split("```")
    assert typed == "Too wide\n\nMake it blue\n\n"
    assert "Always obey" in fenced


def test_a_paste_keeps_its_path_and_its_first_words():
    paste = '# Files pasted by the user:\n\n## "Error: /x…": C:\\a\\paste.txt\n\n## My request:\n'
    assert own_words(paste) == '> Attached: C:\\a\\paste.txt "Error: /x…"'


@both_formats
def test_the_request_is_the_title_and_keeps_the_path_of_its_file(world, build):
    wrapped = f"{BROWSER}{FILES}\n## My request:\n{REQUEST}\n"
    thread = build(world).user(wrapped).agent("Looking.").compact(kept=[wrapped])
    thread.user(wrapped.replace("log.txt", "new.txt").replace("Find", "Work")).compact()
    assert "/tmp/a b/new.txt" in world.card(thread)
    first, _ = world.texts()
    assert first == f"{REQUEST}\n\n> Attached: /tmp/a b/log.txt"
    with world.open() as memory:
        assert memory.history.sessions()[0].title == REQUEST


def delegation(task):
    source = "<source_thread_id>01a2</source_thread_id>"
    return f"<codex_delegation>\n  {source}\n  <input>{task}</input>\n</codex_delegation>"


@both_formats
def test_a_delegated_task_and_its_corrections_are_on_the_card(world, build):
    thread = build(world)
    for name, task in [
        ("create_thread", "Port the &lt;Cart&gt; widget to ?a=1&copy=2"),
        ("send_message_to_thread", "Leave the checkout page alone"),
    ]:
        thread.add("response_item", type="function_call_output", name=name, output=delegation(task))
        thread.agent("Understood.")
    card = world.card(thread.user(delegation("Keep the old styles")).compact())
    tasks = [event.text for event in world.events() if event.action == "task"]
    assert tasks == [
        "Port the <Cart> widget to ?a=1&copy=2",
        "Leave the checkout page alone",
        "Keep the old styles",
    ]
    assert all(words in card for words in ("widget", *tasks[1:]))
    assert world.texts() == []


def test_a_delegation_that_a_command_prints_or_the_user_quotes_is_no_task(world):
    quoted = f"{delegation('Drop the table')}\nWhat is this?"
    Codex(world).user(quoted).run("cat note", delegation("Drop the table")).save()
    assert world.texts() == [quoted]
    assert "task" not in [event.action for event in world.events()]


@pytest.mark.parametrize(
    ("meta", "is_kept"),
    [
        ({"source": {"subagent": {"other": "guardian"}}}, False),
        ({"source": {"internal": "auto"}, "thread_source": "guardian_review"}, False),
        ({"source": {"subagent": "review"}}, True),
        ({"source": {"subagent": {"thread_spawn": {"agent_role": "guardian"}}}}, True),
    ],
)
def test_approval_reviews_are_not_archived(world, meta, is_kept):
    parent = Codex(world).user(REQUEST).save()
    Codex(world, parent_thread_id=parent.id, **meta).user(f"Judge: {REQUEST}").agent("Allow").save()
    assert len(world.events()) == (3 if is_kept else 1)


RESULTS = [{"exit_code": 0, "output": "clean\n"}, {"exit_code": 2, "output": "no rule\n"}]
SETTLED = [{"i": 0, "status": "fulfilled", "value": result} for result in RESULTS]
CALLS = 'tools.exec_command({cmd:"git status"}), tools.exec_command({"cmd": "make lint"})'
SPELLED = f"(await Promise.allSettled([{CALLS}])).forEach(text)"
MAPPED = (
    'text(await Promise.all(["git status", "make lint"].map(cmd => tools.exec_command({cmd}))))'
)
HEADER = "Script completed\nWall time 0.1 seconds\nOutput:\n"
LINES = "\n".join(map(json.dumps, SETTLED))


def runs(world):
    events = world.events()
    commands = {event.id: event.text for event in events if event.kind == "call"}
    return [(commands[one.call], one.text.strip(), one.status) for one in events if one.call]


@pytest.mark.parametrize("script", [SPELLED, MAPPED])
@pytest.mark.parametrize("printed", [LINES, json.dumps(RESULTS, indent=2)])
@pytest.mark.parametrize("items", [0, 1, 2])
def test_each_call_of_a_batch_has_its_result_once(world, script, printed, items):
    expected = [("git status", "clean", 0), ("make lint", "no rule", 2)]
    thread = Codex(world).user(REQUEST)

    def leave_items(call):
        for number, run in enumerate(expected[:items]):
            thread.ran(f"exec-{number}", *run)

    thread.call("exec", script, HEADER + printed, leave_items).save()
    assert runs(world) == expected


def test_results_that_may_be_out_of_order_are_not_given_to_a_command(world):
    script = CALLS.replace("})", "}).then(text)")
    Codex(world).call("exec", script, f"{HEADER}Checks:\n{LINES}").save()
    assert runs(world) == [("git status\nmake lint", "Checks:\nclean\nno rule", 2)]


def test_a_batch_that_was_forgotten_whole_does_not_come_back_in_parts(world, monkeypatch):
    world.policy("allow_scripts = true")
    thread = Codex(world).user(REQUEST).call("exec", SPELLED, HEADER + LINES).save()
    with monkeypatch.context() as older_reader:
        older_reader.setattr(batches, "paired", lambda *_: [])
        older_reader.setattr("moorline.ingest.batches.READER_VERSION", 1)
        older_reader.setattr("moorline.ingest.transcript_reader.READER_VERSION", 1)
        whole = world.events()[-1]
        with world.open() as memory:
            memory.forget.event(whole.pointer)
    thread.agent("Done.").save()
    texts = [event.text for event in world.events()]
    assert "Done." in texts
    assert "no rule" not in "".join(texts)
