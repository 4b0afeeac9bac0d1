"""Speed and memory, as ratios within one run. docs/benchmarks.md has the figures.

    uv run python -m scripts.benchmark startup
    uv run python -m scripts.benchmark sync|compaction|scale FOLDER

FOLDER holds real Claude Code transcripts (*.jsonl). They are copied into a temporary home folder.
"""

import json
import random
import re
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from moorline.ports.mcp.tools import TOOLS
from moorline.text import names
from scripts import sample_history
from tests.support.transcripts import Claude
from tests.support.world import World

FLOOR = [sys.executable, "-c", "import json, sqlite3, hashlib, platformdirs"]
HOOK = ["moorline", "hook", "claude-code"]
PARSE = (
    "import json, sys\nfor path in sys.argv[1:]:\n    for "
    "line in open(path, 'rb'): json.loads(line)"
)
PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(-1).ru_maxrss)"
)
SUMMARY_END = re.compile(r'"isCompactSummary": ?true.*\n')
EVENTS_PER_SESSION, EVENT_CHARS = 500, 600


def seconds(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def timed(world, command, payload=None, expect=""):
    def run():
        done = subprocess.run(
            command,
            input=json.dumps(payload),
            cwd=world.project,
            env=world.env,
            capture_output=True,
            text=True,
            check=True,
        )
        assert expect in done.stdout and "History is incomplete" not in done.stdout, done.stdout

    return seconds(run)


def compare(label, measured, baseline, rounds=31):
    """Taking turns, so that a slow spell of the machine hits both."""
    ours, theirs = map(
        statistics.median, zip(*[(measured(), baseline()) for _ in range(rounds)], strict=True)
    )
    print(
        f"{label}: {ours / theirs:.2f} ({ours * 1000:.1f} ms against {theirs * 1000:.1f} ms)",
        flush=True,
    )


def placed(world, source, copy=0, until=None):
    """A real transcript as a session of this world's project.

    Each copy gets record ids of its own.
    """
    text = source.read_text()
    folder = re.search(r'"cwd": ?"([^"]+)"', text)[1]
    text = re.sub(
        r'([uU]uid": ?")', rf"\g<1>{copy}", text[:until].replace(folder, str(world.project))
    )
    return world.write(Claude(world, f"{source.stem}-{copy}").path, text)


def startup(scratch):
    world = World(scratch / "startup")
    for number in range(20):
        Claude(world).user(f"Request number {number}").edit("a.py", "a", "b").run(
            "make", "ok"
        ).agent("Done.").save()
        world.run("note", "add", f"Note {number}", "Something that a later session needs.")
    world.run("sync")
    compare(
        "startup hook / floor",
        lambda: timed(world, HOOK, {"source": "startup"}, "Note 19"),
        lambda: timed(world, FLOOR),
        rounds=151,
    )
    print(f"tools/list: {len(json.dumps({'tools': TOOLS.listing()}, separators=(',', ':')))} bytes")
    startup_with_a_brief(World(scratch / "long"), sessions=2_000)


def startup_with_a_brief(world, sessions):
    sample_history.fill(world, sessions)
    world.run("sync")
    world.run("brief")  # it studies every session, where a hook would stop at its deadline
    rng = random.Random(1)

    def hook():
        return timed(world, HOOK, {"source": "startup"}, "earlier sessions here showed")

    def hook_after_a_session():
        sample_history.add_session(world, rng, time.time() - 60)
        return hook()

    def floor():
        return timed(world, FLOOR)

    compare(f"startup hook at {sessions:,} sessions / floor", hook, floor, rounds=151)
    compare("the same with one new session / floor", hook_after_a_session, floor, rounds=11)


def sync(scratch, sources):
    world = World(scratch / "sync")
    paths = [placed(world, source) for source in sources]
    size = sum(path.stat().st_size for path in paths)
    printed = []

    def first_sync():
        world.env["MOORLINE_HOME"] = tempfile.mkdtemp(dir=scratch)
        command = [sys.executable, "-c", PEAK, "moorline", "sync"]
        options = {"cwd": world.project, "env": world.env, "text": True}
        return seconds(lambda: printed.append(subprocess.check_output(command, **options).split()))

    def parse():
        return timed(world, [sys.executable, "-c", PARSE, *paths])

    compare(f"first sync of {size / 2**20:.0f} MiB / json.loads", first_sync, parse, 3)
    peak = max(int(words[-1]) for words in printed) / 1024
    print(f"  {printed[0][1]} events, peak memory of a process {peak:.0f} MiB")
    print(f"store / transcripts: {world.json('stats')['bytes'] / size:.2f}")
    compare("view / first sync", lambda: timed(world, ["moorline", "view"]), first_sync, 1)


def compactions_in(source):
    """For each compaction, where it starts in the transcript's text and where its summary ends."""
    text = source.read_text()
    for boundary in re.finditer(r'"subtype": ?"compact_boundary"', text):
        start = text.rfind("\n", 0, boundary.start()) + 1
        summary = SUMMARY_END.search(text, start)
        if start and summary:
            yield start, summary.end()


def empty_the_archive(world):
    for archive in world.data.rglob("history.db*"):
        archive.unlink()


def at_a_compaction(world, source, start, end):
    """Each hook's time over the floor's. None gains from another's reading."""
    payload = {"source": "compact", "session_id": placed(world, source, until=start).stem}

    def ratio(*options, expect="after compaction"):
        empty_the_archive(world)
        floor = statistics.median(timed(world, FLOOR) for _ in range(3))
        return timed(world, [*HOOK, *options], payload, expect) / floor

    ratios = {"part 1, as moorline's first use": ratio("--part", "1")}
    ratios["no --part"] = ratio()
    ratios["part 1"] = ratio("--part", "1")
    placed(world, source, until=end)  # the summary is there, so nothing is waited for
    ratios["part 2"] = ratio("--part", "2", expect="")  # it may have nothing to add
    return ratios


def compaction(scratch, sources):
    runs = [
        at_a_compaction(World(tempfile.mkdtemp(dir=scratch)), source, start, end)
        for source in sources
        for start, end in compactions_in(source)
    ]
    for label in runs[0]:
        measured = [ratios[label] for ratios in runs]
        print(
            f"compaction hook, {label}, from an empty archive / floor: "
            f"median {statistics.median(measured):.2f}, most "
            f"{max(measured):.2f}, of {len(measured)}"
        )


def grown(scratch, real, sessions):
    """A project of real events, cut to size and shuffled.

    Each session spells a fifth of its names its own way.
    """
    world, rng = World(scratch / f"scale{sessions}"), random.Random(0)
    for number in range(sessions):
        session = Claude(world, start=time.time() - 4 * 3600 * (sessions - number))
        for event in rng.choices(real, k=EVENTS_PER_SESSION):
            start = rng.randrange(max(len(event.text) - EVENT_CHARS, 0) + 1)
            text = event.text[start : start + EVENT_CHARS].strip() or "ok"
            text = (
                re.sub(r"\b[a-z]+[A-Z]\w+", rf"\g<0>V{number}", text)
                if rng.random() < 0.2
                else text
            )
            if event.kind == "result":
                session.user([{"type": "tool_result", "tool_use_id": "t", "content": text}])
            else:
                session.user(text) if event.speaker == "user" else session.agent(text)
        session.save()
    # Both sizes end in the same session, so that the handoff is the same work.
    latest = (
        Claude(world)
        .user("The latest request")
        .create("ledger.py", "class RefundLedger: ...")
        .agent("Done.")
        .save()
    )
    print(f"{sessions} sessions: {world.json('sync')['events']:,} events", flush=True)
    return world, latest


def scale(scratch, sources):
    origin = World(scratch / "real")
    for source in sources:
        placed(origin, source)
    origin.run("sync")
    real, rng = [event for event in origin.events() if event.kind != "compaction"], random.Random(1)
    (large, large_latest), (small, small_latest) = (
        grown(scratch, real, 2_000),
        grown(scratch, real, 200),
    )

    def both(label, measure):
        compare(
            f"{label}, large / small",
            lambda: measure(large, large_latest),
            lambda: measure(small, small_latest),
        )

    both(
        "startup hook",
        lambda world, _: timed(world, HOOK, {"source": "startup"}, "The latest request"),
    )
    both(
        "sync of one turn",
        lambda world, latest: (
            latest.user("More").agent("Done.").save()
            and timed(world, ["moorline", "sync"], expect="2 events")
        ),
    )
    defined = sorted(
        {
            found.name
            for event in real
            for found in names.definitions(event.text)
            if event.kind == "result"
        }
    )
    indexed = [
        r["name"]
        for r in small.json("resolve", *rng.sample(defined, 30))["results"]
        if r["tried"] == ["index"]
    ][:5]
    both(
        "resolve of five indexed names",
        lambda world, _: timed(world, ["moorline", "resolve", *indexed], expect="by index"),
    )

    prompts = [
        event.text.split()
        for event in real
        if event.speaker == "user" and len(event.text.split()) > 3
    ]
    queries = [
        " ".join(words[: rng.randint(2, 12)]).replace('"', "") for words in rng.sample(prompts, 100)
    ]
    with closing(sqlite3.connect(scratch / "plain.db")) as plain, large.open() as memory:
        plain.execute("CREATE VIRTUAL TABLE plain USING fts5 (text)")
        texts = ((event.text,) for event in memory.history.events())
        plain.executemany("INSERT INTO plain VALUES (?)", texts)
        plain.commit()
        sql = "SELECT rowid FROM plain WHERE plain MATCH ? ORDER BY bm25(plain) LIMIT 10"
        any_word = {
            query: " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query)) or '""'
            for query in queries
        }
        pairs = [
            (
                seconds(lambda q=q: memory.recall.search(q)),
                seconds(lambda q=q: plain.execute(sql, (any_word[q],)).fetchall()),
            )
            for q in queries
        ]
    ours, theirs = (statistics.quantiles(times, n=20)[-1] for times in zip(*pairs, strict=True))
    print(
        f"search, 95th percentile, plain FTS5 / ours: {theirs / ours:.1f} "
        f"({theirs * 1000:.0f} ms against {ours * 1000:.0f} ms)"
    )


if __name__ == "__main__":
    benchmarks = {benchmark.__name__: benchmark for benchmark in (startup, sync, compaction, scale)}
    if sys.argv[1:] != ["startup"] and (len(sys.argv) != 3 or sys.argv[1] not in benchmarks):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        benchmarks[sys.argv[1]](
            Path(folder), *(sorted(Path(path).glob("*.jsonl")) for path in sys.argv[2:])
        )
