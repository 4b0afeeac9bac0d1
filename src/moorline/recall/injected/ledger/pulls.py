"""This module lists the pull requests that the session acted on, or that the user named."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from moorline.recall.injected.ledger.work import Run, Work, is_prompt, listed
from moorline.records import Event
from moorline.text import shell
from moorline.text.budget import bare

_URL = r"https?://[\w.-]+/([\w./-]{3,100}?)/(?:-/)?(?:pull|merge_requests)/(\d{1,7})\b"
_CLIENTS = (["gh", "pr"], ["glab", "mr"])
_MOST = 6
_PROMPT_CHARS = 2_000  # links further down are in pasted text


class Pull(NamedTuple):
    number: str
    repository: str = ""
    source: str = ""  # what was done with it, and the pointer


def lines(work: Work, budget: int) -> list[str]:
    entries, named = [], ""
    for pull in found(work)[:_MOST]:
        if re.search(rf"(?:#|PR |pull/){pull.number}\b", work.summary):
            continue
        entry = f"#{pull.number}"
        if pull.repository not in ("", named):
            named = pull.repository
            entry += f" of {bare(named)}"
        if pull.source:
            entry += f" ({pull.source})"
        entries.append(entry)
    return listed("PRs", entries, budget)


def found(work: Work) -> list[Pull]:
    """Returns them newest first, and with no state, since that changes outside the session."""
    sightings = [pull for fact in work.facts("pull request") for pull in _linked(fact.value, "")]
    runs = {run.position: run for run in work.runs_with(" pr ") + work.runs_with(" mr ")}
    for position, event in enumerate(work.events):
        if position in runs:
            sightings += _in_command(runs[position])
        elif is_prompt(event):
            sightings += _linked(event.text[:_PROMPT_CHARS], f"the user's link, {event.pointer}")
        elif event.kind == "call" and "create_pull_request" in event.tool:
            sightings += _opened(work.results.get(event.id))
    pulls: dict[str, Pull] = {}
    for pull in sightings:
        before = pulls.pop(pull.number, pull)
        if before.repository and pull.repository not in ("", before.repository):
            before = pull  # another repository's, with the same number
        if before.source.startswith("opened") and "merge" not in pull.source:
            pull = before
        pulls[pull.number] = pull._replace(repository=pull.repository or before.repository)
    return list(reversed(pulls.values()))


def _linked(text: str, source: str) -> list[Pull]:
    return [Pull(number, repository, source) for repository, number in re.findall(_URL, text)]


def _opened(result: Event | None) -> list[Pull]:
    if result is None or result.status or "already exists" in result.text:
        return []
    return _linked(result.text, f"opened {result.pointer}")[-1:]


def _in_command(run: Run) -> Iterator[Pull]:
    for words in shell.steps(run.command):
        if words[:2] not in _CLIENTS or len(words) < 3:
            continue
        verb, target = words[2], "".join(words[3:4])
        if verb == "create":
            yield from _opened(run.result)
        elif verb.isalpha() and not run.result.status:
            source = f"{words[1]} {verb}, {run.result.pointer}"
            if re.fullmatch(r"\d{1,7}", target):
                yield Pull(target, _repository(words), source)
            elif verb == "view" and not _linked(target, ""):  # that of the current branch
                yield from _linked(run.result.text[:_PROMPT_CHARS], source)[:1]
            else:
                yield from _linked(target, source)


def _repository(words: list[str]) -> str:
    for option, value in pairwise(words):
        if option in ("-R", "--repo") and "$" not in value:
            return value
    return ""
