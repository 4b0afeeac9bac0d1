"""This module finds the day or period in a question, such as "on Tuesday" or "since March 3"."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

from moorline.text import days
from moorline.text.days import DAY, MONTH, Period

_COUNTS = "one two three four five six seven eight nine ten".split()
_COUNT = rf"\d{{1,3}}|an?|a couple of|couple of|a few|few|{'|'.join(_COUNTS)}"
_FEW = 3
_DAYS_IN = {"day": 1, "week": 7, "month": 30}
_UNIT = "day|week|month"
_FORMS = (
    r"(?P<before_yesterday>(?:the )?day before yesterday)",
    r"(?P<today>today|tonight|this (?:morning|afternoon|evening))",
    r"(?P<yesterday>yesterday|last night)",
    rf"(?P<count>{_COUNT}) (?P<unit>{_UNIT})s? ago",
    rf"(?:the )?(?:last|past) (?P<run>{_COUNT}) (?P<run_unit>{_UNIT})s",
    rf"(?:the last|the past|this past) (?P<one_unit>{_UNIT})",
    r"(?P<which>this|last|the(?= weekend)) (?P<calendar>weekend|week|month|year)",
    rf"(?:last |this )?(?P<weekday>{'|'.join(days.WEEKDAYS)})(?P<week_before> (?:of )?last week)?",
    rf"(?P<day>\d{{4}}-\d\d-\d\d|(?:{DAY} (?:of )?{MONTH}|{MONTH} {DAY})(?:,? ?\d{{4}})?)",
    # The words may and march are months only beside a year, or after one of these words.
    rf"(?P<month>{MONTH},? \d{{4}}|(?:(?<=\bin )|(?<=during |before )|(?<=since )|last ){MONTH})",
)
_PART_OF_DAY = r"(?:['’]s| morning| afternoon| evening| night)?"
# A date stands alone, so that 2026-03-01-orders.sql and date.today() hold none.
_DATE = rf"(?ai)(?<![^\s(])(?:{'|'.join(_FORMS)}){_PART_OF_DAY}(?=[?!.,;:)]*(?:\s|$))"
_PREPOSITION = r"\b(since|after|before|until|between|from|on|in|during|over) (?:the )?$"
_RECURS = r"\b(?:an?|any|each|every|next|black|good|cyber) $"  # "never on a Friday" is no one day
_JOINS_A_RANGE = ("to", "and", "until", "till", "through")


class Named(NamedTuple):
    """This is a period that a question names."""

    words: str  # as they were typed
    rest: str  # the question without them
    readings: list[Period]  # what they may mean, the likeliest first; an open end is 0
    name: str  # the words by which history would mention it
    is_relative: bool  # as "yesterday" is, which meant another day when history said it


def named_in(question: str) -> Named | None:
    """Returns the one period in a question. Two that are no range are what it is about."""
    unquoted = re.sub(r'["“][^"”]*["”]', lambda match: "\0" * len(match[0]), question)
    found = [
        match
        for match in re.finditer(_DATE, unquoted)
        if not re.search(_RECURS, unquoted[: match.start()], re.IGNORECASE)
    ]
    if len(found) == 2 and found[0]["weekday"] and _between(found) == "":
        question = question[: found[0].start()] + question[found[1].start() :]
        return named_in(question)  # "Tuesday, March 3" is one day
    if len(found) not in (1, 2):
        return None
    first, last = found[0], found[-1]
    lead = re.search(_PREPOSITION, unquoted[: first.start()], re.IGNORECASE)
    preposition = lead[1].lower() if lead else ""
    readings = _readings(first)
    if first is not last:
        if preposition not in ("between", "from") or _between(found) not in _JOINS_A_RANGE:
            return None
        readings = list(_ranges(readings, _readings(last)))
    elif preposition in ("since", "after"):
        readings = [(start, 0) for start, _ in readings]
    elif preposition in ("before", "until"):
        readings = [(0, end) for _, end in readings]
    if not readings:
        return None
    start = lead.start() if lead else first.start()
    rest = f"{question[:start]} {question[last.end() :]}"
    name = first["day"] or first["month"] or first["weekday"]
    return Named(question[start : last.end()], rest, readings, name or first[0], not name)


def shown(period: Period) -> str:
    """Returns a period's days, for a reader to check."""
    start, end = period
    if not end:
        return f"since {date.fromtimestamp(start)}"
    last = date.fromtimestamp(end - 1)
    if not start:
        return f"up to {last}"
    first = date.fromtimestamp(start)
    return str(first) if first == last else f"{first} to {last}"


def _between(pair: list[re.Match[str]]) -> str:
    return pair[0].string[pair[0].end() : pair[1].start()].strip(", ").lower()


def _ranges(firsts: list[Period], lasts: list[Period]) -> Iterator[Period]:
    for _, end in lasts:
        if starts := [start for start, _ in firsts if start < end]:
            yield max(starts), end


def _readings(match: re.Match[str]) -> list[Period]:
    said = {name: (text or "").lower() for name, text in match.groupdict().items()}
    today = date.today()
    for days_back, name in enumerate(("today", "yesterday", "before_yesterday")):
        if said[name]:
            return [days.whole(today - timedelta(days=days_back))]
    if written := said["day"] or said["month"]:
        return days.written(written)
    if said["weekday"]:
        return _weekday(said["weekday"], of_last_week=bool(said["week_before"]))
    if said["calendar"]:
        return [_calendar(said["calendar"], is_last=said["which"] == "last")]
    length = _DAYS_IN[said["unit"] or said["run_unit"] or said["one_unit"]]
    days_back = min(_number(said["count"] or said["run"] or "one") * length, days.since_epoch())
    if not said["count"]:
        return [days.whole(today - timedelta(days=days_back), days_back + 1)]
    # "Two weeks ago" means about then, and "a few days ago" is as vague.
    margin = max(length // 2, int("few" in said["count"] or "couple" in said["count"]))
    return [days.whole(today - timedelta(days=days_back + margin), 2 * margin + 1)]


def _number(count: str) -> int:
    if count.isdecimal():
        return int(count)
    if count in _COUNTS:
        return _COUNTS.index(count) + 1
    if "couple" in count:
        return 2
    return _FEW if "few" in count else 1


def _weekday(name: str, *, of_last_week: bool) -> list[Period]:
    today, weekday = date.today(), days.WEEKDAYS.index(name)
    if of_last_week:
        return [days.whole(today + timedelta(days=weekday - today.weekday() - 7))]
    if days_back := (today.weekday() - weekday) % 7:
        return [days.whole(today - timedelta(days=days_back))]
    return [days.whole(today - timedelta(days=7)), days.whole(today)]  # or they would say "today"


def _calendar(unit: str, *, is_last: bool) -> Period:
    today = date.today()
    if unit == "weekend":
        saturday = today - timedelta(days=(today.weekday() + 2) % 7)
        is_weekend = (today - saturday).days < 2
        return days.whole(saturday - timedelta(days=7 * (is_last and is_weekend)), 2)
    start = _start_of(unit, today)
    if not is_last:
        return days.whole(start, (today - start).days + 1)
    earlier = _start_of(unit, start - timedelta(days=1))
    return days.whole(earlier, (start - earlier).days)


def _start_of(unit: str, day: date) -> date:
    if unit == "week":
        return day - timedelta(days=day.weekday())
    return day.replace(day=1) if unit == "month" else day.replace(month=1, day=1)
