import pytest

from tests.support.transcripts import Claude

TASK = "Add retries to the invoice export"


def title_of(world, session):
    session.save()
    with world.open() as memory:
        return next(one.title for one in memory.history.sessions() if one.id == session.id)


def summary(session, text, leaf):
    session.records.append({"type": "summary", "summary": text, "leafUuid": leaf})


@pytest.mark.parametrize(
    "opening",
    [
        "switch to the phase 12 branch",
        "can you check out the payments-v2 worktree please",
        "ok lets get back to main",
        "please push the e2e fixes up",
        'API Error: 400 {"type":"error","error":{"type":"invalid_request_error"}}',
        "https://github.com/shop/api/pull/412",
        "5 seems like a great one to tackle",
    ],
)
def test_an_opening_that_names_no_subject_is_passed_over(world, session, opening):
    assert title_of(world, session.user(opening).agent("Done.").user(TASK)) == TASK


@pytest.mark.parametrize(
    ("opening", "title"),
    [
        ("Add partial refunds", "Add partial refunds"),
        ("can you review the changes", "can you review the changes"),
        ("Switch to Postgres for the queue", "Switch to Postgres for the queue"),
        ("Switch to the refunds branch. Fix the rounding.", "Fix the rounding."),
        ("https://github.com/shop/api/pull/412 fails in CI", "pull/412 fails in CI"),
        ("登録されている課題を確認してください", "登録されている課題を確認してください"),
    ],
)
def test_the_first_request_that_names_a_subject_is_the_title(world, session, opening, title):
    assert title_of(world, session.user(opening).agent("Done.").user(TASK)) == title


def test_when_the_user_only_points_the_reply_gives_the_title(world, session):
    session.user("https://github.com/shop/api/issues/9").agent("Issue 9 reports a double charge.")
    assert title_of(world, session.user("commit this")) == "Issue 9 reports a double charge."


def test_an_approved_plans_heading_is_the_title_everywhere(world, session):
    plan = "# Plan: Rotate the signing keys\n\n## Context\n\nThey are old."
    session.user(f"Implement the following plan:\n\n{plan}", planContent=plan).agent("Rotated.")
    session.user("can you also tidy the zanzibar logging while you are there")
    assert title_of(world, session) == "Rotate the signing keys"
    with world.open() as memory:
        assert memory.recall.search("zanzibar")[0].session_title == "Rotate the signing keys"
    assert 'Title: "Rotate the signing keys"' in world.hook()
    Claude(world).user(TASK).save()
    assert '): "Rotate the signing keys"' in world.hook()


def test_a_summary_of_another_session_is_no_title(world, session):
    summary(session.user(TASK).agent("Done."), "Dark mode for the shop", "a-record-elsewhere")
    assert title_of(world, session) == TASK


@pytest.mark.parametrize("comes_first", [False, True])
def test_a_summary_of_this_session_is_its_title(world, session, comes_first):
    summary(session.user(TASK).agent("Done."), "Invoice export retries", session.leaf)
    if comes_first:
        session.records.insert(0, session.records.pop())
    assert title_of(world, session) == "Invoice export retries"


def test_a_hosts_title_that_is_an_error_is_passed_over(world, session):
    summary(session.user(TASK), "API Error: 401 Please run /login", session.leaf)
    assert title_of(world, session) == TASK
