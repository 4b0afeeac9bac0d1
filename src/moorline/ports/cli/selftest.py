"""`moorline selftest`: the real hook and commands, run on a sample session in a home folder of their own."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import click

from moorline.hosts.claude_code import sample
from moorline.ports.cli.history import replay_table
from moorline.ports.cli.shared import report
from moorline.recall.replay import Replayed
from moorline.text.budget import size


def run(as_json: bool) -> None:
    with tempfile.TemporaryDirectory(prefix="moorline-selftest-") as scratch:
        home = Path(scratch).resolve()
        project, other = home / "shop-api", home / "other"
        project.mkdir()
        other.mkdir()
        environment = {
            "HOME": str(home),
            "MOORLINE_HOME": str(home / "memory"),
            "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
        }

        def moorline(*arguments: str, stdin: object = None, cwd: Path = project) -> Any:
            command = [sys.executable, "-m", "moorline", *arguments]
            done = subprocess.run(
                command,
                input=json.dumps(stdin).encode(),
                cwd=cwd,
                env=environment,
                capture_output=True,
                check=False,
            )
            if done.returncode:
                raise click.ClickException(
                    f"`moorline {arguments[0]}` failed: {done.stderr.decode(errors='replace')}"
                )
            return json.loads(done.stdout)

        def hook(source: str, session: str, cwd: Path = project, part: str = "1") -> str:
            payload = {"session_id": session, "cwd": str(cwd), "source": source}
            reply = moorline("hook", "claude-code", "--part", part, stdin=payload, cwd=cwd)
            return str(reply["hookSpecificOutput"]["additionalContext"])

        sample.write(home, project, compacted=False)
        moorline(
            "note",
            "add",
            *sample.NOTE,
            "--type",
            "constraint",
            "--evidence",
            sample.CONSTRAINT,
            "--json",
        )
        started = time.monotonic()
        card = hook("compact", sample.SESSION)
        seconds = time.monotonic() - started
        sample.write(home, project, compacted=True)
        card += "\n" + hook("compact", sample.SESSION, part="2")
        explained = moorline("resolve", "--json", "RefundLedger")["results"][0]["hits"]
        checks = {
            "The card holds the user's constraint": sample.CONSTRAINT in card,
            "It holds a finding that the summary lost": sample.FINDING in card,
            "It does not repeat what the summary says": "three tests pass" not in card,
            "A name resolves to its definition": bool(explained)
            and "class RefundLedger" in explained[0]["text"],
            "A new session gets the note": sample.NOTE[0] in hook("startup", "next"),
            "Another project gets none of it": "staging" not in hook("startup", "elsewhere", other),
            "A token in the transcript is on no file of moorline's": not any(
                sample.TOKEN.encode() in path.read_bytes()
                for path in (home / "memory").rglob("*")
                if path.is_file()
            ),
        }
        replayed = [Replayed(**one) for one in moorline("replay", "--json")["compactions"]]
    lines = [
        f"A sample session was compacted, and its summary said only:\n\n  {sample.SUMMARY}\n",
        f"moorline's two hooks added these {size(card):,} bytes, the first in {seconds * 1000:.0f} ms:\n",
        *(f"  {line}".rstrip() for line in card.splitlines()),
        f"\n{replay_table(replayed)}\n",
        *(f"{'ok  ' if passed else 'FAIL'}  {label}" for label, passed in checks.items()),
        "\nThe sample is made up; `moorline replay` measures your own history. Next: `moorline install`.",
    ]
    report(
        as_json,
        {"checks": checks, "card": card, "seconds": seconds, "compactions": replayed},
        "\n".join(lines),
    )
    if not all(checks.values()):
        raise click.exceptions.Exit(1)
