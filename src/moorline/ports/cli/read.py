"""This module defines `moorline read`."""

from typing import Any

import click

from moorline.pointer import event_pointer
from moorline.ports import render
from moorline.ports.cli.shared import command, json_option, opened, report
from moorline.records import Event, plain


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
    """Returns an event with pointers for row ids, and its key as text, which JavaScript keeps."""
    fields = {name: value for name, value in plain(event).items() if name != "id"}
    return {
        "pointer": event.pointer,
        **fields,
        "key": f"{event.key:x}",
        "call": event.call and event_pointer(event.call),
    }
