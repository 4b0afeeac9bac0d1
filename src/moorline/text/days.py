"""This module reads days as people name them, on their own clock."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from moorline.errors import Invalid
from moorline.text import dates

Period = tuple[float, float]  # its start and its end, in seconds since the epoch

_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_DAYS_IN = {"d": 1, "w": 7, "m": 30, "y": 365}
_AGO = r"(\d{1,4}|last) ?(h|hours?|d|days?|w|weeks?|mo|months?|y|years?)(?: ago)?"
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_MONTH = (
    r"(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may"
    r"|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = r"(\d{1,2})(?:st|nd|rd|th)?\b"
_WRITTEN = (
    rf"\b(?:(in|of|during|last) )?(?:{_DAY} (?:of )?)?{_MONTH}\b(?: {_DAY})?(?:,? ?(\d{{4}})\b)?"
)
_RECENT_YEARS = 10


def typed(text: str, field: str) -> Period:
    """Returns a day from its start to its end, or a moment if the text gives a time of day."""
    words = " ".join(text.lower().split())
    if day := _relative_day(words):
        return _whole(day)
    if ago := re.fullmatch(_AGO, words):
        count, unit = 1 if ago[1] == "last" else int(ago[1]), ago[2][0]
        if unit != "h":
            longest = (date.today() - date(1971, 1, 1)).days
            return _whole(date.today() - timedelta(days=min(count * _DAYS_IN[unit], longest)))
        moment = (datetime.now() - timedelta(hours=count)).timestamp()
        return moment, moment
    if re.fullmatch(rf"{_DAY} {_MONTH}|{_MONTH} {_DAY}", words):
        begun = [day for day in named_in(words) if day[0] <= datetime.now().timestamp()]
        if begun:
            return begun[-1]
    try:
        given = dates.parsed(text, field)
    except Invalid as error:
        raise Invalid(error.cause, "Write it as YYYY-MM-DD, yesterday, tuesday or 3d") from None
    if given.time() == time.min and not given.tzinfo:
        return _whole(given.date())
    return given.timestamp(), given.timestamp()


def _relative_day(words: str) -> date | None:
    today = date.today()
    if words in ("today", "yesterday"):
        return today - timedelta(days=words == "yesterday")
    name = words.removeprefix("last ")
    for weekday, whole_name in enumerate(_WEEKDAYS):
        if len(name) >= 3 and whole_name.startswith(name):
            days_back = (today.weekday() - weekday) % 7
            return today - timedelta(days=days_back or 7 * (name != words))
    return None


def _whole(day: date, days: int = 1) -> Period:
    start = datetime.combine(day, time.min)
    return start.timestamp(), (start + timedelta(days=days)).timestamp()


def named_in(query: str) -> list[Period]:
    """Returns the day or month that a query names: with no year, one for each recent year."""
    query = query.lower()
    if "yesterday" in query:
        return [typed("yesterday", "")]
    if match := re.search(r"\b(\d{4})-(\d\d)-(\d\d)\b", query):
        year, month, day = map(int, match.groups())
    elif match := next(filter(_is_date, re.finditer(_WRITTEN, query)), None):
        year, month = int(match[5] or 0), _MONTHS.index(match[3][:3]) + 1
        day = int(match[2] or match[4] or 0)
    else:
        return []
    this_year = date.today().year
    periods = []
    for each in [year] if year else range(this_year - _RECENT_YEARS, this_year + 1):
        with suppress(ValueError, OverflowError, OSError):
            periods.append(_whole(date(each, month, day or 1), days=1 if day else 31))
    return periods


def _is_date(match: re.Match[str]) -> bool:
    """The words may and march are dates only beside a number, or after "in"."""
    return any(match.group(1, 2, 4, 5))
