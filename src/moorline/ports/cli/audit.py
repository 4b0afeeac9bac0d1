"""This module defines `moorline audit`."""

from moorline.ports.cli.shared import command, json_option, limit_option, opened, report


@command("audit --limit 10")
@limit_option(50, "How many of the last entries.")
@json_option
def audit(limit: int, as_json: bool) -> None:
    """Show the log of writes, injections, reads and refusals."""
    entries = opened().history.audit(limit=limit)
    lines = [f"{entry['time']} {entry['action']:10} {_details(entry)}" for entry in entries]
    report(as_json, {"entries": entries}, "\n".join(lines) or "Nothing logged yet.")


def _details(entry: dict[str, object]) -> str:
    return " ".join(
        f"{key}={value}" for key, value in entry.items() if key not in ("time", "action")
    )
