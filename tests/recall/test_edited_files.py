"""The handoff and the list of sessions agree on what a session edited."""


def test_a_hosts_plan_file_is_nowhere_listed_as_edited(world, session):
    plan = str(world.home / ".claude/plans/export.md")
    session.user("Add the export").edit("export.py", "a", "b").edit(plan, "a", "b")
    session.agent("Half done.").save()
    assert "Edited last: export.py\n" in world.hook()
    assert world.json("sessions")["sessions"][0]["files"] == ["export.py"]
