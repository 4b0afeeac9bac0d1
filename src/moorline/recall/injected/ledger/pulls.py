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
_API_PATH = r"(?:^|/)(?:repos|projects)/(\S+?)/(?:pulls|merge_requests)/(\d{1,7})\b"
_CLIENTS = (["gh", "pr"], ["glab", "mr"])
_MOST = 6
_PROMPT_CHARS = 2_000  # links further down are in pasted text


class Pull(NamedTuple):
    number: str
    repository: str = ""
    source: str = ""  # what was done with it, and the pointer

    @property
    def name(self) -> str:
        return f"{self.repository}#{self.number}"


def differ(repository: str, other: str) -> bool:
    """Tells whether both repositories are known, and are not the same."""
    return bool(repository and other) and repository.lower() != other.lower()


def lines(work: Work, budget: int) -> list[str]:
    entries: list[str] = []
    pulls = found(work)[:_MOST]
    is_one_repository = len({pull.repository for pull in pulls}) == 1
    for pull in pulls:
        if re.search(rf"(?:#|PR |pull/){pull.number}\b", work.summary):
            continue
        entry = f"#{pull.number}"
        if pull.repository and not (entries and is_one_repository):
            entry += f" of {bare(pull.repository)}"
        if pull.source:
            entry += f" ({pull.source})"
        entries.append(entry)
    return listed("PRs", entries, budget)


def found(work: Work) -> list[Pull]:
    """Returns the one that was opened last, and then the others, the latest mentioned first.

    They have no state, since that changes outside the session.
    """
    linked = [pull for fact in work.facts("pull request") for pull in _linked(fact.value, "")]
    sightings = _sightings(work)
    opened = linked + [pull for pull in sightings if pull.source.startswith("opened")]
    pulls: list[Pull] = []
    for pull in linked + sightings:
        if before := _same(pull, pulls):
            pulls.remove(before)
            if before.source.startswith("opened") and "merge" not in pull.source:
                pull = before
            pull = pull._replace(repository=pull.repository or before.repository)
        pulls.insert(0, pull)
    latest = _same(opened[-1], pulls) if opened else None
    return sorted(pulls, key=lambda pull: pull is not latest)


def _same(pull: Pull, known: list[Pull]) -> Pull | None:
    for other in known:
        if other.number == pull.number and not differ(other.repository, pull.repository):
            return other
    return None


def _sightings(work: Work) -> list[Pull]:
    sightings: list[Pull] = []
    runs = {run.position: run for word in (" pr ", " mr ", " api ") for run in work.runs_with(word)}
    own = _own_repository(work)
    for position, event in enumerate(work.events):
        if position in runs:
            run = runs[position]
            sightings += _in_command(run, "" if work.elsewhere(run) else own)
        elif is_prompt(event):
            sightings += _linked(event.text[:_PROMPT_CHARS], f"the user's link, {event.pointer}")
        elif event.kind == "call" and "create_pull_request" in event.tool:
            sightings += _opened(work.results.get(event.id))
    return sightings


def _own_repository(work: Work) -> str:
    """Returns the repository of a command that names none, if opening a pull request showed it."""
    for run in work.runs_with(" create"):
        for words in shell.steps(run.command):
            is_here = words[:2] in _CLIENTS and not _repository(words) and not work.elsewhere(run)
            if is_here and words[2:3] == ["create"] and (opened := _opened(run.result)):
                return opened[0].repository
    return ""


def _linked(text: str, source: str) -> list[Pull]:
    return [Pull(number, repository, source) for repository, number in re.findall(_URL, text)]


def _opened(result: Event | None) -> list[Pull]:
    if result is None or result.status or "already exists" in result.text:
        return []
    return _linked(result.text, f"opened {result.pointer}")[-1:]


def _in_command(run: Run, own: str) -> Iterator[Pull]:
    for words in shell.steps(run.command):
        if words[:2] in (["gh", "api"], ["glab", "api"]) and not run.result.status:
            yield from _through_api(words, own, f"api, {run.result.pointer}")
        if words[:2] not in _CLIENTS or len(words) < 3:
            continue
        verb, target = _verb_and_target(words)
        if verb == "create":
            yield from _opened(run.result)
        elif verb.isalpha() and not run.result.status:
            source = f"{words[1]} {verb}, {run.result.pointer}"
            if re.fullmatch(r"\d{1,7}", target):
                yield Pull(target, _repository(words) or own, source)
            elif verb == "view" and not _linked(target, ""):  # that of the current branch
                yield from _linked(run.result.text[:_PROMPT_CHARS], source)[:1]
            else:
                yield from _linked(target, source)


def _verb_and_target(words: list[str]) -> tuple[str, str]:
    """The repository may be named before the number, as in `gh pr view -R team/shop 412`."""
    place = 5 if words[3:4] in (["-R"], ["--repo"]) else 3
    return words[2], "".join(words[place : place + 1])


def _through_api(words: list[str], own: str, source: str) -> Iterator[Pull]:
    for word in words:
        if path := re.search(_API_PATH, word):
            repository = path[1].replace("%2F", "/")
            is_named = re.fullmatch(r"[\w.-]+/[\w./-]+", repository)  # and not {owner}/{repo}
            yield Pull(path[2], repository if is_named else own, source)


def _repository(words: list[str]) -> str:
    for option, value in pairwise(words):
        if option in ("-R", "--repo") and re.fullmatch(r"[\w./:-]+", value):
            return value
    return ""
