"""The compaction hook on a 300 MB session, as ratios to the floor within one run.

    uv run python -m scripts.benchmark_huge

It fails if a card lacks the session's last message. The sessions are made up, in a temporary home.
"""

import json
import statistics
import tempfile
from pathlib import Path

from moorline.limits import CATCH_UP_SECONDS
from moorline.operations import catch_up
from scripts.benchmark import FLOOR, seconds, timed
from tests.support.transcripts import Claude, Codex
from tests.support.world import World

SESSION_BYTES = 300 * 10**6
OUTPUT = "".join(
    f"src/orders/step_{line}.py:{line}: checked, and in order\n" for line in range(200)
)


def append(session):
    """Move the session's records to the end of its file, so that memory stays flat."""
    session.path.parent.mkdir(parents=True, exist_ok=True)
    with session.path.open("ab") as file:
        file.write(session.bytes())
    session.records.clear()


def grow(session):
    turn = 0
    append(session)
    while session.path.stat().st_size < SESSION_BYTES:
        turn += 1
        session.user(f"Carry out step {turn} of the migration.")
        for _ in range(5):
            session.run(f"make check STEP={turn}", OUTPUT)
        session.agent(f"Step {turn} is done.")
        if turn % 100 == 0:
            session.compact("Work goes on.")
        append(session)


def measure(label, world, session, last_message):
    payload = {"source": "compact", "session_id": session.id, "cwd": str(world.project)}
    payload["transcript_path"] = str(session.path)
    floor = statistics.median(timed(world, FLOOR) for _ in range(5))
    replies = []
    took = seconds(
        lambda: replies.append(world.run("hook", session.host, stdin=json.dumps(payload)).stdout)
    )
    assert last_message in replies[0], replies[0]
    print(
        f"{label} / floor: {took / floor:.1f} ({took:.2f} s against {floor:.3f} s; "
        f"the deadline is {CATCH_UP_SECONDS} s)",
        flush=True,
    )


def codex(scratch):
    world = World(scratch)
    session = Codex(world)
    grow(session)
    append(session.user("Now ship the walrus.").compact("Work goes on."))
    measure("Codex, cold archive", world, session, "Now ship the walrus.")


def claude_code(scratch):
    world = World(scratch)
    session = Claude(world)
    grow(session)
    branch = session.leaf
    append(session.user("Now ship the walrus.").agent("Shipped."))
    measure("Claude Code, cold archive", world, session, "Now ship the walrus.")
    with world.open() as memory:
        catch_up.sync(memory._access)  # no indexing: it takes long, and this hook uses none
    session.leaf = branch
    append(session.user("Ship the narwhal instead."))
    measure("Claude Code, just rewound", world, session, "Ship the narwhal instead.")


if __name__ == "__main__":
    for benchmark in (codex, claude_code):
        with tempfile.TemporaryDirectory() as folder:
            benchmark(Path(folder).resolve())
