"""Times as hosts write them, and dates as people type them."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from moorline.errors import Invalid

DAY = 86_400
_LAST = 253_402_214_400  # the end of year 9999, past which `datetime` raises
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


def seconds(value: object) -> float:
    """An ISO time or epoch milliseconds as epoch seconds; 0 if it is neither."""
    try:
        moment = (
            value / 1000
            if isinstance(value, int | float)
            else _aware(datetime.fromisoformat(str(value)))
        )
    except (ValueError, OverflowError):
        return 0.0
    return moment if 0 < moment < _LAST else 0.0


def _aware(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def iso(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if time else ""


def local(time: float) -> str:
    """To the minute, on the user's clock."""
    return datetime.fromtimestamp(time).strftime("%Y-%m-%d %H:%M") if time else ""


def now() -> str:
    return iso(datetime.now(UTC).timestamp())


def today() -> str:
    return now()[:10]


def typed(text: str, field: str) -> str:
    """A date or time in any usual spelling, as an ISO time. One that reads two ways is refused."""
    from dateutil import parser  # 15 ms that a hook never needs

    text = re.sub(r"[年月]", "-", text.strip()).replace("日", "")
    if time := seconds(text):
        return iso(time)
    try:
        # Two unlike defaults expose a missing part; two orders expose 01/02/2026.
        readings = {
            _aware(
                parser.parse(
                    text[:100],
                    default=datetime(*default),
                    dayfirst=day_first and not text[:4].isdigit(),
                )
            )
            for default, day_first in (((2001, 1, 1), False), ((2002, 3, 3), True))
        }
    except (ValueError, OverflowError):
        readings = set()
    if len(readings) != 1 or not 0 < min(readings) < _LAST:
        problem = "is ambiguous or incomplete" if len(readings) > 1 else "is not a date"
        raise Invalid(f"{field} {text[:40]!r} {problem}", "Write it as YYYY-MM-DD")
    return iso(readings.pop())


def periods_in(text: str) -> list[tuple[float, float]]:
    """The start and end of the day or month that a query names.

    With no year, one for each recent year.
    """
    text = text.lower()
    if match := re.search(r"\b(\d{4})-(\d\d)-(\d\d)\b", text):
        year, month, day = map(int, match.groups())
    elif match := next(filter(_is_date, re.finditer(_WRITTEN, text)), None):
        year, month, day = (
            int(match[5] or 0),
            _MONTHS.index(match[3][:3]) + 1,
            int(match[2] or match[4] or 0),
        )
    else:
        return []
    periods = []
    for each in (
        [year]
        if year
        else range(datetime.now(UTC).year - _RECENT_YEARS, datetime.now(UTC).year + 1)
    ):
        with suppress(ValueError, OverflowError):
            start = datetime(each, month, day or 1, tzinfo=UTC)
            periods.append(
                (start.timestamp(), (start + timedelta(days=1 if day else 31)).timestamp())
            )
    return periods


def _is_date(match: re.Match[str]) -> bool:
    """ "may" and "march" are dates only beside a number or after "in"."""
    return any(match.group(1, 2, 4, 5))
