"""This module runs the real hook and commands on a sample session, in a home of their own."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

from moorline import platforms
from moorline.errors import MoorlineError
from moorline.hosts.claude_code import sample
from moorline.recall.injected.replay import Replayed


class Outcome(NamedTuple):
    summary: str  # all that the host's own summary kept
    card: str
    seconds: float  # that the first hook took
    checks: dict[str, bool]
    compactions: list[Replayed]


class _Scratch:
    """This is a home folder that holds two projects, and nothing of the user's."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.memory = home / "memory"
        self.project = home / "shop-api"
        self.other_project = home / "other"
        self.project.mkdir()
        self.other_project.mkdir()

    def run(self, *arguments: str, stdin: object = None, folder: Path | None = None) -> Any:
        """Returns the JSON that a command prints."""
        environment = {**platforms.bare_environment(self.home), "MOORLINE_HOME": str(self.memory)}
        done = subprocess.run(
            [sys.executable, "-m", "moorline", *arguments],
            input=json.dumps(stdin).encode(),
            cwd=folder or self.project,
            env=environment,
            capture_output=True,
            check=False,
        )
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().removesuffix(".")
            raise MoorlineError(f"`moorline {arguments[0]}` failed: {said}", "Reinstall moorline")
        return json.loads(done.stdout)

    def hook(
        self, source: str, session: str, *, part: str = "1", folder: Path | None = None
    ) -> str:
        folder = folder or self.project
        payload = {"session_id": session, "cwd": str(folder), "source": source}
        reply = self.run("hook", "claude-code", "--part", part, stdin=payload, folder=folder)
        return str(reply["hookSpecificOutput"]["additionalContext"])

    def stores(self, text: str) -> bool:
        files = filter(Path.is_file, self.memory.rglob("*"))
        return any(text.encode() in path.read_bytes() for path in files)


def run() -> Outcome:
    with tempfile.TemporaryDirectory(prefix="moorline-selftest-") as folder:
        scratch = _Scratch(Path(folder).resolve())
        sample.write(scratch.home, scratch.project, compacted=False)
        options = ("--type", "constraint", "--evidence", sample.CONSTRAINT, "--json")
        scratch.run("note", "add", *sample.NOTE, *options)

        started = time.monotonic()
        first_part = scratch.hook("compact", sample.SESSION)
        seconds = time.monotonic() - started
        sample.write(scratch.home, scratch.project, compacted=True)
        second_part = scratch.hook("compact", sample.SESSION, part="2")

        card = f"{first_part}\n{second_part}"
        checks = _checks(scratch, card)
        replayed = scratch.run("replay", "--json")["compactions"]
    return Outcome(sample.SUMMARY, card, seconds, checks, [Replayed(**one) for one in replayed])


def _checks(scratch: _Scratch, card: str) -> dict[str, bool]:
    hits = scratch.run("resolve", "--json", "RefundLedger")["results"][0]["hits"]
    definition = hits[0]["text"] if hits else ""
    next_session = scratch.hook("startup", "next")
    elsewhere = scratch.hook("startup", "elsewhere", folder=scratch.other_project)
    return {
        "The card holds the user's constraint": sample.CONSTRAINT in card,
        "It holds a finding that the summary lost": sample.FINDING in card,
        "It does not repeat what the summary says": "three tests pass" not in card,
        "A name resolves to its definition": "class RefundLedger" in definition,
        "A new session gets the note": sample.NOTE[0] in next_session,
        "Another project gets none of it": "staging" not in elsewhere,
        "A token in the transcript is on no file of moorline's": not scratch.stores(sample.TOKEN),
    }
