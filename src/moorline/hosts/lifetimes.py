"""How long each host keeps a transcript after its last change. Hosts not named here keep all."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from moorline.errors import MoorlineError
from moorline.hosts.base import Host
from moorline.hosts.wiring.steps import settings
from moorline.limits import NEVER
from moorline.text.dates import DAY

_USUAL = 30.0 * DAY
_UNITS = {"h": DAY / 24, "d": DAY, "w": 7 * DAY, "m": 30 * DAY}


def _claude_code(chosen: dict[str, Any]) -> float:
    days = chosen.get("cleanupPeriodDays")
    if isinstance(days, int | float):
        return float(days * DAY)
    return _USUAL


def _gemini(chosen: dict[str, Any]) -> float:
    retention = chosen["general"]["sessionRetention"]
    if retention.get("enabled") is False:
        return NEVER
    if retention.get("maxCount"):  # any transcript may be the next to go
        return 0.0
    age = re.fullmatch(r"(?P<number>[0-9]+)(?P<unit>[hdwm])", retention["maxAge"])  # as in "30d"
    if not age:
        return _USUAL
    return int(age["number"]) * _UNITS[age["unit"]]


_READERS: dict[str, Callable[[dict[str, Any]], float]] = {
    "claude-code": _claude_code,
    "gemini": _gemini,
}


def of(host: Host) -> float:
    """The lifetime in seconds, by the user's own settings for the host if they can be read."""
    if host.name not in _READERS:
        return NEVER
    with suppress(MoorlineError, OSError, LookupError, TypeError, AttributeError, OverflowError):
        return _READERS[host.name](settings(Path(host.home(), "settings.json"), comments=True))
    return _USUAL
