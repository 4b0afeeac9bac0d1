"""This module reads days as people name them, on their own clock."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from moorline.errors import Invalid
from moorline.text import dates

Period = tuple[float, float]  # its start and its end, in seconds since the epoch

WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_DAYS_IN = {"d": 1, "w": 7, "m": 30, "y": 365}
_AGO = r"(\d{1,4}|last) ?(h|hours?|d|days?|w|weeks?|mo|months?|y|years?)(?: ago)?"
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may"
    r"|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
DAY = r"\d{1,2}(?:st|nd|rd|th)?\b"
_RECENT_YEARS = 10
_EARLIEST = date(1971, 1, 1)


def typed(text: str, field: str) -> Period:
    """Returns a day from its start to its end, or a moment if the text gives a time of day."""
    words = " ".join(text.lower().split())
    if day := _relative_day(words):
        return whole(day)
    if ago := re.fullmatch(_AGO, words):
        count, unit = 1 if ago[1] == "last" else int(ago[1]), ago[2][0]
        if unit != "h":
            return whole(date.today() - timedelta(days=min(count * _DAYS_IN[unit], since_epoch())))
        moment = (datetime.now() - timedelta(hours=count)).timestamp()
        return moment, moment
    if re.fullmatch(rf"{DAY} {MONTH}|{MONTH} {DAY}", words) and (begun := written(words)):
        return begun[0]
    try:
        given = dates.parsed(text, field)
    except Invalid as error:
        raise Invalid(error.cause, "Write it as YYYY-MM-DD, yesterday, tuesday or 3d") from None
    if given.time() == time.min and not given.tzinfo:
        return whole(given.date())
    return given.timestamp(), given.timestamp()


def _relative_day(words: str) -> date | None:
    today = date.today()
    if words in ("today", "yesterday"):
        return today - timedelta(days=words == "yesterday")
    name = words.removeprefix("last ")
    for weekday, whole_name in enumerate(WEEKDAYS):
        if len(name) >= 3 and whole_name.startswith(name):
            days_back = (today.weekday() - weekday) % 7
            return today - timedelta(days=days_back or 7 * (name != words))
    return None


def whole(day: date, days: int = 1) -> Period:
    start = datetime.combine(day, time.min)
    return start.timestamp(), (start + timedelta(days=days)).timestamp()


def since_epoch() -> int:
    """Returns the most days that one can go back, on any system's clock."""
    return (date.today() - _EARLIEST).days


def written(words: str) -> list[Period]:
    """Returns a day or month that has begun: with no year, that of each recent year, latest first.

    `words` is a date in lower case, such as 2026-03-01, "3rd of march" or "march 2026".
    """
    numbers = re.findall(r"\d+", words)
    years = [int(number) for number in numbers if len(number) == 4]
    small = [int(number) for number in numbers if len(number) < 4]
    name = re.search(rf"\b{MONTH}", words)
    month = _MONTHS.index(name[0][:3]) + 1 if name else small.pop(0)
    today = date.today()
    periods = []
    for year in years or range(today.year, today.year - _RECENT_YEARS, -1):
        with suppress(ValueError, OverflowError, OSError):
            first = date(year, month, small[0] if small else 1)
            if _EARLIEST <= first <= today:
                periods.append(whole(first, 1 if small else _length(first)))
    return periods


def _length(month: date) -> int:
    return ((month + timedelta(days=31)).replace(day=1) - month).days
