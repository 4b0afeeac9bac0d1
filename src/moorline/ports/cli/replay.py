"""This module defines `moorline replay`."""

import statistics

from moorline.operations.history import Replayed
from moorline.ports.cli.shared import command, json_option, limit_option, opened, report
from moorline.text.budget import counted

_BYTES_PER_TOKEN = 4  # a rough figure, for English and code


@command("replay --limit 10")
@limit_option(50, "How many of the newest.")
@json_option
def replay(limit: int, as_json: bool) -> None:
    """Measure the card on your own past compactions."""
    found = opened().history.replay(limit=limit)
    nothing = "This project has no past compaction. `moorline selftest` shows one."
    report(as_json, {"compactions": found}, replay_table(found) if found else nothing)


def replay_table(found: list[Replayed]) -> str:
    def row(label: str, name: str) -> tuple[str, str, str]:
        total = sum(getattr(one, name) for one in found)
        alone = sum(getattr(one, f"{name}_in_summary") for one in found)
        with_card = sum(getattr(one, f"{name}_with_card") for one in found)
        if not total:
            return f"{label} (0)", "-", "-"
        return f"{label} ({total:,})", f"{alone / total:.0%}", f"{with_card / total:.0%}"

    rows = [
        (counted(len(found), "compaction"), "host alone", "with the card"),
        row("The user's messages", "messages"),
        row("The agent's reported paragraphs", "statements"),
    ]
    sizes = [one.card_bytes for one in found]
    median = statistics.median(sizes)
    tokens = median / _BYTES_PER_TOKEN
    cost = (
        f"Cost: a median of {median:,.0f} bytes (about {tokens:,.0f} tokens), "
        f"at most {max(sizes):,}."
    )
    method = "This counts shared wording, so a summary gets no credit for a free paraphrase."
    table = [f"{label:42}{alone:>12}{with_card:>15}" for label, alone, with_card in rows]
    return "\n".join([*table, cost, method])
