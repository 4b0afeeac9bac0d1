"""The scripted history behind the examples in the README and in docs/brief.md."""

import os
from datetime import UTC, datetime

from tests.support.transcripts import Claude

NO_SHOP = "E   ModuleNotFoundError: No module named 'shop'"


def _session(world, day):
    start = datetime(2026, 3, day, 12, tzinfo=UTC).timestamp()
    return Claude(world, id=f"00000000-0000-4000-8000-{day:012}", start=start)


def _save(session):
    """A line's id comes from a record's id, and pointers from the files' times: both are fixed."""
    for number, record in enumerate(session.records):
        record["uuid"] = f"{session.id}-{number}"
        record["timestamp"] = f"{record['timestamp'][:10]}T12:00:00.{number:03}Z"
        record["parentUuid"] = f"{session.id}-{number - 1}" if number else None
    written = datetime.fromisoformat(session.records[-1]["timestamp"]).timestamp()
    os.utime(session.save().path, (written, written))


def write_history(world):
    session = _session(world, 2).user("Add partial refunds. Never run migrations against staging.")
    session.run("pytest", NO_SHOP, 1).run("uv run pytest", "41 passed")
    session.run("make lint", "All checks passed!")
    _save(session.agent("Partial refunds are stored as ledger rows."))

    session = _session(world, 3).user("Why is the order list slow?")
    session.run("docker compose up db", "zsh: command not found: docker", 127)
    session.user("No, you're in a VM with no Docker; Postgres runs on the host")
    _save(session.agent("The list made one query for each order. It now makes two in all."))

    session = _session(world, 5).user("Add coupon codes. Don't run migrations against staging.")
    session.run("pytest", NO_SHOP, 1).run("uv run pytest", "47 passed")
    session.run("make lint", "All checks passed!")
    _save(session.agent("Coupon codes work at checkout."))

    session = _session(world, 6).user("Email a receipt after each refund")
    session.run("uv run pytest", "52 passed")
    _save(session.agent("Receipts are sent. The HTML template is still to do."))
