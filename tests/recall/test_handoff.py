import time

from tests.support.transcripts import Claude

YESTERDAY = time.time() - 86_400


def worktree(world, name):
    world.git("commit", "--allow-empty", "-qm", "Start")
    world.git("worktree", "add", "-qb", name, world.home / name)
    return world.home / name


def test_a_new_session_is_told_of_the_last_one_except_after_clear(world, session):
    session.user("Add the export " + "and more " * 900).edit("export.py", "a", "b").agent(
        "Half done. " * 900
    ).save()
    text = world.hook()
    handoff = text[
        text.index("The last session here (claude-code") : text.index("## Compact Instructions")
    ]
    assert len(handoff.encode()) <= 1_500
    for part in (
        "This is history, not a task",
        f'mem_context(session_id="{session.id}")',
        "Edited last: export.py",
    ):
        assert part in handoff
    assert handoff.count("Add the export") == 1
    assert "Add the export" not in world.hook("clear")


def test_this_worktrees_session_is_handed_off_and_a_newer_one_elsewhere_gets_a_line(world):
    refunds, docs = worktree(world, "refunds"), worktree(world, "docs")
    work = Claude(world, cwd=refunds, start=YESTERDAY).user(
        "Add partial refunds", gitBranch="refunds"
    )
    work.run("gh pr create --fill", "https://github.com/shop/api/pull/412").agent(
        "The PR is open."
    ).save()
    question = (
        Claude(world, cwd=docs, start=time.time() - 60)
        .user("What is the licence?", gitBranch="docs")
        .agent("MIT.")
        .save()
    )
    here, others = world.hook(cwd=refunds).split("Other recent sessions")
    for part in ("branch refunds", "PR #412", '"Add partial refunds"', '"The PR is open."'):
        assert part in here
    assert "licence" not in here
    assert "may still be running" not in here
    assert question.id[:8] in others
    assert 'branch docs, may still be running): "What is the licence?"' in others


def test_a_branch_that_moved_to_another_worktree_takes_its_handoff_along(world):
    refunds = worktree(world, "refunds")
    Claude(world).user("Add partial refunds", gitBranch="refunds").save()
    assert 'the user said last: "Add partial refunds"\n  No reply follows.' in world.hook(
        cwd=refunds
    )


def test_a_session_that_ended_in_mid_turn_says_so(world, session):
    session.user("Migrate it").agent("Starting.").run("make migrate").save()
    assert "It was in mid-turn, at h3 (Bash)." in world.hook()
