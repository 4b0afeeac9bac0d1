"""This module defines `moorline ask`."""

import click

from moorline.ports import render
from moorline.ports.cli.shared import (
    choose_model,
    command,
    json_option,
    model_option,
    opened,
    report,
    warn,
)
from moorline.text.budget import counted

_LEADS = {"ask": "A question for you: ", "max_remembers": "No answer. The model still lacked: "}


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
