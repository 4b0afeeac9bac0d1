"""Who said what, where a host files it under someone else."""

import json

import pytest

from moorline.hosts import HOSTS
from moorline.hosts.events import NOT_RUN, key
from moorline.records import HEADER, RawEvent, SessionFact, Skip
from moorline.text.secrets import drop_private
from tests.support.transcripts import Claude, Codex, Gemini, Kimi, OpenCode, Qwen

OPTIONS = [{"label": "Postgres", "description": "the shared server"}, {"label": "SQLite"}]
ASKED = {"questions": [{"id": "db", "header": "DB", "question": "Which one?", "options": OPTIONS}]}
DENIED = {"decision": "reject", "source": "user_reject"}


def read(world, transcript, cursor=None):
    """What the host's reader yields, before anything is stored."""
    transcript.save()
    host = HOSTS[transcript.host]
    with world.entered():
        batches = host.read(host.find(transcript.id), {} if cursor is None else cursor)
        return [item for batch in batches for item in batch]


def said(world, transcript, *kinds):
    transcript.save()
    wanted = [event for event in world.events() if event.kind in (kinds or ("message",))]
    return [(event.speaker, event.action, event.text) for event in wanted]


def facts(items):
    return [(item.name, item.value) for item in items if isinstance(item, SessionFact)]


def queue(transcript, operation, **more):
    record = {"type": "queue-operation", "operation": operation, "timestamp": transcript._now()}
    return transcript._append(record | more)


def gemini_tool(world, name, arguments, response, status="success"):
    result = [{"functionResponse": {"response": response}}]
    call = {"id": "c1", "name": name, "args": arguments, "status": status, "result": result}
    return Gemini(world).add("gemini", "", toolCalls=[call])


def opencode_tool(world, name, **state):
    part = {"type": "tool", "tool": name, "callID": "c1", "state": state}
    return OpenCode(world).add("assistant", part)


def claude_answer(world, words):
    details = {"answers": {"Which one?": words}}
    return Claude(world).tool("AskUserQuestion", ASKED, "The user answered.", toolUseResult=details)


def codex_answer(world, words):
    output = json.dumps({"answers": {"db": {"answers": [words]}}})
    return Codex(world).call("request_user_input", ASKED, output)


def gemini_answer(world, words):
    return gemini_tool(world, "ask_user", ASKED, {"output": json.dumps({"answers": {"0": words}})})


def opencode_answer(world, words):
    details = {"answers": [[words]]}
    return opencode_tool(world, "question", status="completed", input=ASKED, metadata=details)


def qwen_answer(world, words):
    call = {"id": "c1", "name": "ask_user_question"}
    session = Qwen(world).add(
        "assistant", message={"parts": [{"functionCall": call | {"args": ASKED}}]}
    )
    response = {
        "response": {"output": f"User has provided the following answers:\n\n**DB**: {words}"}
    }
    return session.add("tool_result", message={"parts": [{"functionResponse": call | response}]})


def kimi_answer(world, words):
    session = Kimi(world).event("tool.call", toolCallId="c1", name="AskUserQuestion", args=ASKED)
    output = json.dumps({"answers": {"Which one?": words}})
    return session.event("tool.result", toolCallId="c1", result={"output": output})


@pytest.mark.parametrize(
    "answered",
    [claude_answer, codex_answer, gemini_answer, opencode_answer, qwen_answer, kimi_answer],
)
@pytest.mark.parametrize(
    ("words", "question"),
    [("Neither, use files", "Which one?"), ("Postgres", "Which one?\nPostgres: the shared server")],
)
def test_an_answer_is_the_users_and_follows_its_question(world, answered, words, question):
    assert said(world, answered(world, words)) == [
        ("agent", "ask", question),
        ("user", "ask", words),
    ]


@pytest.mark.parametrize("answered", [claude_answer, codex_answer, qwen_answer, kimi_answer])
def test_an_answer_finds_a_question_that_an_earlier_sync_read(world, answered):
    session = answered(world, "Neither")
    reply = session.records.pop()
    assert said(world, session) == []
    session.records.append(reply)
    assert said(world, session) == [("agent", "ask", "Which one?"), ("user", "ask", "Neither")]


@pytest.mark.parametrize(
    ("details", "words"),
    [
        ({"answers": {"Which one?": ["Postgres", "SQLite"]}}, ["Postgres, SQLite"]),
        ({"answers": {}, "response": "No database"}, ["No database"]),
        (
            {
                "answers": {"Which one?": "SQLite"},
                "annotations": {"Which one?": {"notes": "in WAL"}},
            },
            ["SQLite\nin WAL"],
        ),
        (
            {"answers": {"Which one?": "Files"}, "annotations": {"Which one?": {"notes": "Files"}}},
            ["Files"],
        ),
        ({"answers": {"Which one?": "SQLite"}, "afkTimeoutMs": 60_000}, []),
    ],
)
def test_claude_codes_answers_are_read_from_their_details(world, details, words):
    Claude(world).tool("AskUserQuestion", ASKED, "Any wording.", toolUseResult=details).save()
    assert world.texts() == words


def test_an_answer_takes_the_key_under_which_archives_hold_its_result(world):
    session = claude_answer(world, "Neither")
    answer = [item for item in read(world, session) if isinstance(item, RawEvent)][-1]
    assert (answer.speaker, answer.key) == ("user", key("", session.leaf, 0))


def test_a_reply_that_codexs_app_wraps_is_unwrapped(world):
    tag, reply = "send_user_message_question_reply", [{"question": "Which?", "answer": "Both"}]
    session = Codex(world).user(f"<{tag}>\n{json.dumps(reply)}\n</{tag}>")
    assert said(world, session) == [("agent", "ask", "Which?"), ("user", "ask", "Both")]


def claude_refusal(world, reason):
    return Claude(world).tool(
        "Bash", {"command": "touch x"}, reason, error=True, permissionDecision=DENIED
    )


def gemini_refusal(world, reason):
    response = {"error": f"[Operation Cancelled] Reason: User denied execution. Feedback: {reason}"}
    return gemini_tool(world, "run_shell_command", {"command": "touch x"}, response, "cancelled")


def opencode_refusal(world, reason):
    error = f"The user rejected permission to use this call with the following feedback: {reason}"
    return opencode_tool(world, "bash", status="error", input={"command": "touch x"}, error=error)


@pytest.mark.parametrize("refused", [claude_refusal, gemini_refusal, opencode_refusal])
def test_a_refused_call_was_not_run_and_the_reason_is_the_users(world, refused):
    assert said(world, refused(world, "use tmp")) == [("user", "refuse", "use tmp")]
    assert [event.status for event in world.events() if event.kind == "result"] == [NOT_RUN]


@pytest.mark.parametrize("version", ["2.1.49", "2.1.150"])
@pytest.mark.parametrize("repeated", [False, True])
def test_a_prompt_typed_mid_turn_is_archived_once(world, version, repeated):
    session = Claude(world).user("Start", version=version)
    queue(session, "enqueue", content="<task-notification>done</task-notification>")
    queue(session, "enqueue", content="Leave the tests alone").save()
    assert world.texts() == ["Start"]
    queue(session, "remove")
    if repeated:
        session.add(
            "attachment", attachment={"type": "queued_command", "prompt": "Leave the tests alone"}
        )
    session.agent("I will.").save()
    assert world.texts() == ["Start", "Leave the tests alone"]


def test_a_queued_prompt_that_was_taken_back_is_not_archived(world):
    session = queue(Claude(world).user("Start"), "enqueue", content="Never mind")
    queue(queue(session, "popAll"), "remove").agent("Done.").save()
    assert world.texts() == ["Start"]


def test_claude_codes_plan_is_proposed_refused_and_approved(world):
    refusal = "The user doesn't want to proceed. To tell you how, the user said:\nno triggers"
    session = Claude(world).tool("ExitPlanMode", {"plan": "A"}, refusal, error=True)
    session.tool(
        "ExitPlanMode",
        {"plan": "B"},
        "User has approved your plan.",
        toolUseResult={"plan": "B, edited"},
    )
    assert said(world, session, "plan", "message") == [
        ("agent", "propose", "A"),
        ("user", "refuse", "no triggers"),
        ("agent", "propose", "B"),
        ("agent", "approve", "B, edited"),
    ]


@pytest.mark.parametrize("flags", [{}, {"origin": {"kind": "auto-continuation"}}])
def test_clearing_the_context_for_a_plan_continues_the_earlier_session(world, flags):
    text = (
        "Implement the following plan:\n\n# Refunds\n\nIf you need specific details from before "
        "exiting plan mode, read the full transcript at: /home/dev/.claude/projects/p/abc-1.jsonl"
    )
    session = Claude(world).user(text, **flags)
    assert ("continues", "abc-1") in facts(read(world, session))
    assert said(world, session, "plan", "message") == [("agent", "approve", "# Refunds")]


def test_a_task_keeps_its_description_and_can_be_renamed(world):
    task = {"subject": "Wire it", "description": "to the ledger"}
    session = Claude(world).tool("TaskCreate", task, "Task #1 created successfully: Wire it")
    session.tool("TaskUpdate", {"taskId": "1", "subject": "Drop it"}, "Updated")
    lines = [text for *_, text in said(world, session, "plan")]
    assert lines == ["[ ] #1 Wire it: to the ledger", "[?] #1 Drop it"]


def test_codexs_plans_and_goals_are_archived(world):
    session = Codex(world).item("Plan", text="# Refunds").user("Implement the plan.")
    for objective, status in [
        ("Green", "active"),
        ("Green", "active"),
        ("Fast", "active"),
        ("Fast", "complete"),
    ]:
        session.add(
            "event_msg", type="thread_goal_updated", goal={"objective": objective, "status": status}
        )
    for plan in ("# One", "# Two"):
        session.add("response_item", type="function_call_output", name="proposed_plan", output=plan)
    session.save()
    assert [(e.action, e.text, e.status) for e in world.events() if e.kind == "plan"] == [
        ("propose", "# Refunds", None),
        ("approve", "# Refunds", None),
        ("goal", "Green", None),
        ("goal", "Fast", None),
        ("goal", "Fast", 0),
        ("approve", "# One", None),
        ("approve", "# Two", None),
    ]


def test_qwens_goal_is_the_users_but_its_reminder_is_not(world):
    parts = [{"text": 'Go on.\n<goal_runtime_data>{"objective": "Green"}</goal_runtime_data>'}]
    session = Qwen(world)
    for _ in range(2):
        session.add("user", subtype="goal_runtime", message={"parts": parts})
    session.save()
    assert world.texts() == ["Green"]


def test_the_leads_message_is_a_task_and_a_teammates_report_is_not(world):
    message = '<teammate-message teammate_id="{}" color="blue">\n{}\n</teammate-message>'.format
    session = (
        Claude(world).user(message("team-lead", "Port the parser")).user(message("tester", "Done"))
    )
    session.tool("TeamCreate", {"team_name": "port"}, "Created").tool("mcp__chat__send_message", {})
    assert said(world, session) == [
        ("agent", "task", "Port the parser"),
        ("host", "", message("tester", "Done")),
    ]
    assert [action for _, action, _ in said(world, session, "call")] == ["delegate", ""]


def test_a_kimi_skill_is_a_turn_that_can_be_undone(world):
    origin = {
        "kind": "skill_activation",
        "trigger": "user-slash",
        "skillName": "ship",
        "skillArgs": "never tag",
    }
    session = Kimi(world).user("Add refunds")
    session.add(
        "context.append_message", message={"content": "Skill text", "origin": origin}
    ).save()
    assert world.texts() == ["Add refunds", "/skill:ship never tag"]
    session.add("context.undo", count=1).save()
    assert world.texts() == ["Add refunds"]


def test_a_command_run_in_gemini_is_not_a_prompt(world):
    text = (
        "I ran the following shell command:\n```sh\nls\n```\n\nThis produced "
        "the following result:\n```\na.py\n```"
    )
    events = said(world, Gemini(world).user(text), "message", "call", "result")
    assert events == [("agent", "run", "ls"), ("tool", "run", "a.py")]


def test_an_opencode_commands_template_is_not_the_users_words(world):
    template = "---\ndescription: d\n---\nYou must never ask. Release $ARGUMENTS today.\n"
    world.write(world.project / ".opencode/commands/ship.md", template)
    OpenCode(world).user("You must never ask. Release v2 today.").user("You must never ask.").save()
    assert world.texts() == ["/ship v2", "You must never ask."]


@pytest.mark.parametrize(
    "text",
    [
        "TaskCompleted hook feedback:\nnever skip the tests",
        "Operation stopped by hook: busy",
        "<command-name>/export</command-name><command-args>out.txt</command-args>",
    ],
)
def test_hooks_and_housekeeping_are_the_hosts(world, text):
    assert [speaker for speaker, *_ in said(world, Claude(world).user(text))] == ["host"]


def test_a_paste_is_fenced_off_from_what_was_typed(world):
    Claude(world).user(
        'Why? <pasted_content id="a">\nnever ```\n</pasted_content id="a"> Fix it'
    ).save()
    assert world.texts() == ["Why?\n\n````\nnever ```\n````\n\nFix it"]


def test_the_output_of_the_users_own_command_is_unescaped(world):
    session = Claude(world).user("<bash-stdout>a &amp;&amp; b &lt; &amp;lt;</bash-stdout>")
    assert said(world, session, "result")[0][2].strip() == "a && b < &lt;"


def test_only_moorlines_own_text_is_cut_from_a_message(world):
    header = f"{HEADER}shop. This replaces any earlier moorline text."
    parts = (
        f"{header}\ncard\nEnd of moorline memory.\nmine\n{HEADER}shop, part 2\nmore\nLeft out: 2"
    )
    Claude(world).user(f"{header}\nWhy this?").user(f"See\n{parts}\nand this").save()
    assert [text.split() for text in world.texts()] == [
        ["Why", "this?"],
        ["See", "mine", "and", "this"],
    ]


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("key: PKey<Private>, more", "key: PKey<Private>, more"),
        ("PKey<Private> <private>x</private> y", "PKey<Private> [private] y"),
        ("use `<private>` tags", "use `<private>` tags"),
        ("pin<Private>1234</Private> y", "pin[private] y"),
        ("pin<private>1234", "pin[private]"),
    ],
)
def test_a_type_or_a_mention_is_not_a_private_span(text, left):
    assert drop_private(text) == left


def test_a_prompt_that_survives_only_in_a_compaction_is_read_once(world):
    kept = ["Only here", "Typed", "<environment_context>x</environment_context>"]
    Codex(world).user("Typed").compact(kept=kept).compact(kept=kept).save()
    assert world.texts() == ["Typed", "Only here"]


def test_a_rollout_that_names_no_format_is_read_in_both(world):
    session = (
        Codex(world)
        .user("As an item")
        .user("Twice")
        .add("event_msg", type="user_message", message="Twice")
    )
    del session.records[0]["payload"]["history_mode"]
    session.add("event_msg", type="user_message", message="As an event").save()
    assert world.texts() == ["As an item", "Twice", "As an event"]


def test_bookkeeping_records_are_known(world):
    sessions = [
        Claude(world)._append({"type": "declined-call"}),
        Codex(world).add("retained_context"),
        Kimi(world).add("context.undone"),
    ]
    assert [
        item for session in sessions for item in read(world, session) if isinstance(item, Skip)
    ] == []


def test_a_warmup_subagent_leaves_nothing(world):
    session = Claude(world).user("Start").save()
    session.subagent("a1").user("Warmup").agent("Ready.").save()
    assert [event.text for event in world.events()] == ["Start"]


def test_a_fact_is_stated_after_the_first_event_and_then_only_when_it_changes(world):
    session, cursor = Claude(world)._append({"type": "custom-title", "customTitle": "Mine"}), {}
    session.user("Start", gitBranch="main").user("More", gitBranch="main")
    items = read(world, session, cursor)
    assert isinstance(items[0], RawEvent)
    assert facts(items) == [("branch", "main"), ("folder", session.cwd), ("title", "Mine")]
    session.user("Again", gitBranch="topic")._append({"type": "ai-title", "aiTitle": "Made up"})
    session._append({"type": "pr-link", "prUrl": "https://example.com/1"})
    assert facts(read(world, session, cursor)) == [
        ("branch", "topic"),
        ("pull request", "https://example.com/1"),
    ]


def test_codexs_paths_are_joined_to_the_folder_of_their_call_or_turn(world):
    session, cursor = Codex(world, git={"branch": "main"}).add("turn_context", cwd="/srv/shop"), {}
    assert read(world, session, cursor) == []
    session.call("exec_command", {"cmd": "cat a.py", "workdir": "api"}, "")
    session.call("apply_patch", "*** Begin Patch\n*** Update File: ../b.py\n*** End Patch", "")
    items = read(world, session, cursor)
    paths = [item.paths for item in items if isinstance(item, RawEvent) and item.kind == "call"]
    assert paths == [("/srv/shop/api/a.py",), ("/srv/b.py",)]
    assert facts(items) == [("branch", "main"), ("folder", "/srv/shop")]
