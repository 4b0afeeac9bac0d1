"""This module writes a project's history from a short script, such as `["user: Go on."]`."""

import itertools
import time

from tests.support.transcripts import Claude

_STEPS = {
    "user": Claude.user,
    "agent": Claude.agent,
    "summary": Claude.compact,
    "command": lambda session, text: session.run(text, "ok"),
    "output": lambda session, text: session.run("./report", text),
    "proposal": lambda session, text: session.tool("ExitPlanMode", {"plan": text}, "Wait."),
    "plan": lambda session, text: session.tool(
        "ExitPlanMode", {"plan": text}, "User has approved your plan."
    ),
    "notice": lambda session, text: session.user(
        f"<task-notification><result>{text}</result></task-notification>"
    ),
    "subagent": lambda session, text: session.subagent("a1").user("Go on.").agent(text).save(),
}
_projects = itertools.count()


def project_with(world, script):
    """Returns a new project's folder. The step "session" begins a session, on any day it names."""
    folder = world.home / f"project{next(_projects)}"
    folder.mkdir()
    sessions = [Claude(world, cwd=folder)]
    for step in script:
        name, _, text = step.partition(": ")
        session = sessions[-1]
        if name == "session":
            start = time.mktime(time.strptime(text, "%Y-%m-%d")) if text else time.time() - 3_000
            sessions.append(Claude(world, cwd=folder, start=start))
        elif name == "rewind":  # to just after the session's second record
            session.leaf = session.records[1]["uuid"]
        else:
            _STEPS[name](session, text)
    for session in sessions:
        if session.records:
            session.save()
    return folder
