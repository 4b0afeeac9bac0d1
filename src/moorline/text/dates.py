"""This module reads times as hosts write them, and dates as people type them."""

import re
from datetime import UTC, datetime

from moorline.errors import Invalid

DAY = 86_400
_LAST = 253_402_214_400  # the end of year 9999, past which `datetime` raises


def seconds(value: object) -> float:
    """Returns an ISO time or epoch milliseconds as epoch seconds; 0 if it is neither."""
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
    """Formats a time to the minute, on the user's clock."""
    return datetime.fromtimestamp(time).strftime("%Y-%m-%d %H:%M") if time else ""


def now() -> str:
    return iso(datetime.now(UTC).timestamp())


def today() -> str:
    return now()[:10]


def typed(text: str, field: str) -> str:
    """Returns a date or time in any usual spelling, as an ISO time."""
    return iso(_aware(parsed(text, field)))


def parsed(text: str, field: str) -> datetime:
    """The result has a zone only if the text gives one. A text that reads two ways is refused."""
    from dateutil import parser  # 15 ms that a hook never needs

    text = re.sub(r"[年月]", "-", text.strip()).replace("日", "")
    if seconds(text):
        return datetime.fromisoformat(text)
    try:
        # Two unlike defaults expose a missing part; two orders expose 01/02/2026.
        day_first = not text[:4].isdigit()
        readings = {
            parser.parse(text[:100], default=datetime(2001, 1, 1)),
            parser.parse(text[:100], default=datetime(2002, 3, 3), dayfirst=day_first),
        }
    except (ValueError, OverflowError):
        readings = set()
    if len(readings) != 1 or not 0 < _aware(min(readings)) < _LAST:
        problem = "is ambiguous or incomplete" if len(readings) > 1 else "is not a date"
        raise Invalid(f"{field} {text[:40]!r} {problem}", "Write it as YYYY-MM-DD")
    return readings.pop()
