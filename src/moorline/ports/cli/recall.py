"""Commands that read memory."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

import click

from moorline import limits
from moorline.operations import known_hosts, search_all_projects
from moorline.operations.recall import text_to_check
from moorline.pointer import event_pointer
from moorline.ports import render
from moorline.ports.cli import terminal
from moorline.ports.cli.shared import (
    choose_model,
    command,
    decoded,
    json_option,
    model_option,
    opened,
    report,
    standard_input,
    warn,
)
from moorline.records import KINDS, SPEAKERS, Event, Hit, plain
from moorline.text.budget import counted

_QUERY_LINE_BYTES = limits.QUERY_CHARS * 4 + 8  # in UTF-8, with a byte order mark and a line end
_LEADS = {"ask": "A question for you: ", "max_remembers": "No answer. The model still lacked: "}


def _report(gap: str, as_json: bool, data: dict[str, Any], text: str) -> None:
    if gap:
        warn(f"History is incomplete: {gap}.")
    report(as_json, {**data, "gap": gap}, text)


@command("search --speaker user staging migrations", "mem_search")
@click.argument("query", nargs=-1)
@click.option("--limit", default=10, show_default=True, help="How many hits.")
@click.option(
    "--session", default="", metavar="ID", help="Only this session; the start of its id is enough."
)
@click.option(
    "--host", type=click.Choice(known_hosts.NAMES), metavar="HOST", help="Only this host's history."
)
@click.option("--speaker", type=click.Choice(SPEAKERS), help="Only what this speaker said.")
@click.option("--kind", type=click.Choice([*KINDS, "note"]), help="Only this kind.")
@click.option("--path", default="", help="Only what touched a path that holds this text.")
@click.option(
    "--since", default="", metavar="DAY", help="From this day on: 2026-03-01, tuesday or 3d."
)
@click.option("--until", default="", metavar="DAY", help="Only up to and including this day.")
@click.option("--type", default="", help="Only notes of this type.")
@click.option(
    "--scope", type=click.Choice(["project", "personal"]), help="Only notes of this scope."
)
@click.option(
    "--project", default="", metavar="NAME", help="Only the notes of this granted project."
)
@click.option("--all-projects", is_flag=True, help="Every project of yours; only at a terminal.")
@json_option
def search(query: tuple[str, ...], all_projects: bool, as_json: bool, **filters: Any) -> None:
    """Search notes and history.

    Any word may match, and text in double quotes must, unless it occurs nowhere. With a day or a
    session and no QUERY, it lists what you asked then. A QUERY of - reads one query from each
    line of standard input.
    """
    given = {name: value for name, value in filters.items() if value is not None}
    if not (query or given["since"] or given["until"] or given["session"]):
        raise click.UsageError("Give a QUERY, or --since, --until or --session.")
    if all_projects:
        for text in _queries(query):
            everywhere_hits, problems = search_all_projects.search(text, **given)
            for problem in problems:
                warn(problem)
            _show_hits(everywhere_hits, text, (), as_json, {"hits": everywhere_hits})
        return
    recall = opened().recall
    for text in _queries(query):
        hits = recall.search(text, **given)
        if hits.gap:
            warn(f"History is incomplete: {hits.gap}.")
        more = {"gap": hits.gap, "remarks": hits.remarks, "unmatched": hits.unmatched}
        _show_hits(hits, text, hits.remarks, as_json, {"hits": hits, **more})


def _show_hits(
    hits: list[Hit], query: str, remarks: Sequence[str], as_json: bool, data: object
) -> None:
    if terminal.is_watched() and not as_json:
        click.echo(terminal.hits(hits, query, remarks))
    else:
        report(as_json, data, render.search_results(hits, remarks))


def _queries(words: tuple[str, ...]) -> Iterator[str]:
    if words != ("-",):
        yield " ".join(words)
        return
    while line := sys.stdin.buffer.readline(_QUERY_LINE_BYTES):
        yield decoded(line).rstrip("\n")


@command("resolve RefundLedger p3c2", "mem_resolve")
@click.argument("names", nargs=-1, required=True)
@json_option
def resolve(names: tuple[str, ...], as_json: bool) -> None:
    """Explain names: symbols, files, error codes, labels."""
    results = opened().recall.resolve(names)
    _report(results.gap, as_json, {"results": results}, "\n".join(map(render.resolution, results)))


@command("read h412 n7", "mem_get_observation")
@click.argument("pointers", nargs=-1, required=True)
@click.option(
    "--around",
    default=0,
    metavar="N",
    help="List the N events before and after each, in place of its text.",
)
@json_option
def read(pointers: tuple[str, ...], around: int, as_json: bool) -> None:
    """Print notes and events in full."""
    recall = opened().recall
    if around:
        events = []
        for pointer in pointers:
            events += recall.timeline(pointer, before=around, after=around)
        report(as_json, {"items": list(map(event_data, events))}, render.timeline(events))
    else:
        items = list(map(recall.read, pointers))
        data = [event_data(item) if isinstance(item, Event) else item for item in items]
        texts = ["\n".join(render.whole(item)) for item in items]
        report(as_json, {"items": data}, "\n\n".join(texts))


def event_data(event: Event) -> dict[str, Any]:
    """With pointers in place of row ids, and the key as text, since JavaScript would round it."""
    fields = {name: value for name, value in plain(event).items() if name != "id"}
    return {
        "pointer": event.pointer,
        **fields,
        "key": f"{event.key:x}",
        "call": event.call and event_pointer(event.call),
    }


@command("context --card", "mem_context")
@click.option("--card", is_flag=True, help="The card of the latest session.")
@click.option("--session", default="", metavar="ID", help="The card of this session.")
@json_option
def context(card: bool, session: str, as_json: bool) -> None:
    """Show the text that an agent is given."""
    text = opened().recall.context(session, card=card)
    report(as_json, {"text": text}, text)


@command("check plan.md", "mem_check")
@click.argument("file", required=False)
@click.option("--session", default="", metavar="ID", help="Check this session's latest summary.")
@json_option
def check(file: str | None, session: str, as_json: bool) -> None:
    """Explain the names that a summary or plan leaves unexplained.

    FILE of - is standard input. With no FILE, the latest session's summary is checked.
    """
    text = None
    if file == "-":
        text = standard_input(limits.CHECK_BYTES)
    elif file:
        text = text_to_check(file)
    results = opened().recall.check(text, session=session)
    _report(results.gap, as_json, {"results": results}, render.findings(results))


@command("relay refund ledgr", "mem_relay")
@click.argument("query", nargs=-1, required=True)
@click.option(
    "--tried",
    multiple=True,
    metavar="LINE",
    help="A line of an earlier tried-log; may be repeated.",
)
@click.option(
    "--seconds",
    default=limits.RELAY_SECONDS,
    show_default=True,
    help="When to stop and hand back the log.",
)
@json_option
def relay(query: tuple[str, ...], tried: tuple[str, ...], seconds: float, as_json: bool) -> None:
    """Scan all of history loosely, as a last resort."""
    result = opened().recall.relay(" ".join(query), tried=tried, seconds=seconds)
    _report(result.gap, as_json, result._asdict(), render.relayed(result))


@command("ask 'Why did we drop the trigger?'")
@click.argument("question", nargs=-1, required=True)
@click.option(
    "--max-remembers", default=2, show_default=True, help="How often the model may ask for more."
)
@click.option(
    "--log", type=click.Path(dir_okay=False), help="Write each step to this file, as JSON Lines."
)
@model_option
@json_option
def ask(
    question: tuple[str, ...], max_remembers: int, log: str | None, model: str | None, as_json: bool
) -> None:
    """Answer a question from memory, with citations. Needs a model."""
    choose_model(model)
    answer = opened().ask(" ".join(question), max_remembers=max_remembers, log=log)
    lines = [_LEADS.get(answer.stop_reason, "") + answer.text]
    lines += [f"  {render.hit(hit, 200)}" for hit in answer.citations]
    report(as_json, answer, "\n".join(lines))
    if answer.dropped_citations:
        warn(f"{counted(answer.dropped_citations, 'invented citation')} dropped.")
    elif answer.stop_reason == "done" and not answer.citations:
        warn("The answer cites nothing, so it was not checked.")
