"""Coverage-guided fuzzing, and the redactor's growth with its input.

uv run --with atheris python -m scripts.fuzz readers|query|redactor SECONDS
uv run python -m scripts.fuzz growth
"""

import importlib
import json
import pkgutil
import sys
import tempfile
import time
import timeit
from contextlib import suppress
from pathlib import Path

_AWKWARD = [
    *("a", "a1B", " ", "\n", "|", "eyJ", "eyJaaaaaaaa.", "sk-", "sk_", "ghp_", "SG.", "/ABSK"),
    *("key-", "key ", "://a:", "://a:b@", "?sig=", "bearer ", "password=", 'token="', "secret_"),
    *("password is ", "| password |\n", "密码", "cookie: a=", "curl -u ", "mysql -p", "echo a "),
    *("<private>", "-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----"),
]


def growth():
    from moorline.text.secrets import Redactor

    def seconds(text):
        return min(
            timeit.repeat(lambda: Redactor()(text), timer=time.process_time, number=1, repeat=5)
        )

    ratios = {
        unit: seconds(unit * (400_000 // len(unit))) / seconds(unit * (40_000 // len(unit)))
        for unit in _AWKWARD
    }
    worst = max(ratios, key=ratios.get)
    print(
        f"Ten times the input takes at most {ratios[worst]:.1f} "
        f"times as long (repeats of {worst!r})"
    )


def readers(scratch):
    from moorline.hosts import HOSTS, jsonl
    from moorline.hosts.opencode import reader as opencode
    from moorline.ingest.batches import batches
    from moorline.ingest.redaction import Cleaner
    from moorline.records import Claim, Transcript
    from moorline.text.secrets import Redactor
    from tests.support.transcripts import EVERY_HOST
    from tests.support.world import World

    world, path, cleaner = World(scratch), scratch / "input.jsonl", Cleaner(Redactor())
    sessions = [
        builder(world).user("a").agent("b").run("c", "d", 1).compact("e") for builder in EVERY_HOST
    ]
    hosts = sorted({session.host for session in sessions} | {"cline"})

    def one(data):
        name = hosts[data[0] % len(hosts)] if data else hosts[0]
        path.write_bytes(data[1:])
        if name == "opencode":  # its rows are JSON, and SQLite itself is not ours to fuzz
            for record in jsonl.head(str(path), 100):
                for part in record["parts"] if isinstance(record.get("parts"), list) else ():
                    row = {
                        "time": 1,
                        "number": 0,
                        "id": "p",
                        "message": json.dumps(record),
                        "part": json.dumps(part),
                    }
                    jsonl.parsed(row, lambda row: opencode._parse(row, (), child=False))
            return
        transcript = Transcript(name, "k", "s", str(path), "", 0)
        HOSTS[name].identify(str(path))
        HOSTS[name].origin(transcript)
        with suppress(OSError):  # how a reader refuses a whole file
            list(batches(transcript, {}, Claim("", True, bool), cleaner, float("inf")))

    seeds = [bytes([hosts.index(session.host)]) + session.bytes() for session in sessions]
    cline = {"messages": [{"role": "user", "content": "<user_input>a</user_input>"}]}
    return one, [*seeds, bytes([hosts.index("cline")]) + json.dumps(cline).encode()], world


def query(scratch):
    import moorline
    from tests.support.transcripts import Claude
    from tests.support.world import World

    world = World(scratch)
    Claude(world).user("请运行 parseHTTPHeader in src/a.py on 3 May 2026").save()
    opened = []

    def one(data):
        opened[:] = opened or [moorline.open(world.project)]
        opened[0].recall.search(data.decode(errors="surrogateescape")[:2_000])

    return one, [b'"parse header" src/a.py a::b', "运行 in May 2026-05-03".encode()], world


def redactor(scratch):
    from moorline.text.secrets import Redactor
    from tests.support.credentials import TOKEN, made_up
    from tests.support.world import World

    def one(data):
        assert TOKEN not in Redactor()(f"{data.decode(errors='replace')} {TOKEN}")

    return one, [text.encode() for text, _ in made_up(2)], World(scratch)


def fuzz(target, seconds):
    import atheris

    with tempfile.TemporaryDirectory() as folder:
        with atheris.instrument_imports(include=["moorline"]):
            import moorline

            # Much is imported late, and would then go unwatched.
            for module in pkgutil.walk_packages(moorline.__path__, "moorline."):
                if module.name.split(".")[1] in ("hosts", "ingest", "recall", "text"):
                    importlib.import_module(module.name)
        one, seeds, world = target(Path(folder))
        for number, seed in enumerate(seeds):
            world.write(f"corpus/{number}", seed)
        with world.entered():
            atheris.Setup(
                [
                    sys.argv[0],
                    str(world.home / "corpus"),
                    f"-max_total_time={seconds}",
                    "-timeout=10",
                ],
                one,
            )
            atheris.Fuzz()


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["growth"]:
            growth()
        case [("readers" | "query" | "redactor") as name, seconds]:
            fuzz(globals()[name], int(seconds))
        case _:
            sys.exit(__doc__)
