"""This is a short made-up session in Claude Code's format, for `moorline selftest`."""

import json
from pathlib import Path
from typing import Any

from moorline.hosts.claude_code.folders import folder_name
from moorline.text import dates

SESSION = "5e1f7e57-0000-4000-8000-000000000001"
CONSTRAINT = "Never run migrations against staging"
NOTE = ("No migrations on staging", "Staging shares its database with the demo site.")
SUMMARY = (
    "We are adding partial refunds. The ledger is in and its three tests "
    "pass. The endpoint is next."
)
FINDING = "Not yet confirmed on a refund after a currency change"
TOKEN = "ghp_" + "sample0" * 5

_LEDGER = '''"""Refunds as rows of a ledger."""
MAX_REFUND_DAYS = 30

class RefundLedger:
    def apply_partial(self, order_id, amount_cents): ...
'''
_API = (
    "class RefundRequest(BaseModel):\n    order_id: int\n\ndef "
    "post_refund(request: RefundRequest): ...\n"
)
_OPTIONS = """Two ways:
1. A trigger on orders.
2. Rows in a ledger.

The replica applies rows out of order, so a trigger would fire too early. I would pick 2."""
_TEST = "pytest tests/test_refund.py"
_PLAN = [
    ("Write the ledger", "completed"),
    ("Wire the endpoint", "in_progress"),
    ("Update the changelog", "pending"),
]

# A message is (role, text). A tool call is (tool, arguments, output), and fails if its output
# starts "Exit code".
_BEFORE: list[tuple[Any, ...]] = [
    ("user", f"Add partial refunds. Show me the plan before you write code. {CONSTRAINT}."),
    ("Read", {"file_path": "src/refund/api.py"}, _API),
    ("Bash", {"command": "env | grep GITHUB"}, f"GITHUB_TOKEN={TOKEN}"),
    ("assistant", _OPTIONS),
    ("user", "2, but keep the v1 response shape"),
    ("Write", {"file_path": "src/refund/ledger.py", "content": _LEDGER}, "File created."),
    ("Bash", {"command": _TEST}, "Exit code 2\nERROR: No module named 'shop'"),
    ("Bash", {"command": f"uv run {_TEST}"}, "3 passed"),
    (
        "TodoWrite",
        {"todos": [{"content": step, "status": status} for step, status in _PLAN]},
        "Updated.",
    ),
    (
        "assistant",
        f"The ledger is in and its three tests pass.\n\n{FINDING}; I have left "
        "that for a follow-up.",
    ),
    ("user", "ok, now the endpoint"),
]
_AFTER: list[tuple[Any, ...]] = [
    (
        "Edit",
        {
            "file_path": "src/refund/api.py",
            "old_string": "post_refund",
            "new_string": "RefundLedger().apply_partial",
        },
        "Updated.",
    ),
    ("Bash", {"command": "grep -rn MAX_REFUND_DAYS tests/test_refund.py"}, ""),
]


def _records(steps: list[tuple[Any, ...]]) -> list[dict[str, Any]]:
    records = []
    for step in steps:
        if len(step) == 2:
            records.append({"type": step[0], "message": {"content": step[1]}})
        else:
            call = {"type": "tool_use", "id": step[0], "name": step[0], "input": step[1]}
            result = {
                "type": "tool_result",
                "tool_use_id": step[0],
                "content": step[2],
                "is_error": step[2].startswith("Exit code"),
            }
            records += [
                {"type": "assistant", "message": {"content": [call]}},
                {"type": "user", "message": {"content": [result]}},
            ]
    return records


def write(home: Path, project: Path, *, compacted: bool) -> None:
    """Writes the transcript as the hook sees it, or with the compaction and what followed."""
    records = _records(_BEFORE)
    if compacted:
        summary = {"type": "user", "isCompactSummary": True, "message": {"content": SUMMARY}}
        records += [{"type": "system", "subtype": "compact_boundary"}, summary, *_records(_AFTER)]
    common = {
        "sessionId": SESSION,
        "cwd": str(project),
        "gitBranch": "refunds/partial",
        "timestamp": f"{dates.today()}T00:00:00Z",
    }
    path = home / ".claude" / "projects" / folder_name(str(project)) / f"{SESSION}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        "".join(
            json.dumps({**record, **common, "uuid": f"{n:08x}"}) + "\n"
            for n, record in enumerate(records)
        )
    )
