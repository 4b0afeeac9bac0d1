"""`moorline hook HOST [--part 1|2]`. Whatever happens, it prints a reply and exits 0."""

import json
import os
import select
import sys
import time
from collections.abc import Sequence
from typing import Any

from moorline import hosts
from moorline.errors import Invalid, MoorlineError, Off
from moorline.hosts.base import Host
from moorline.limits import PAYLOAD_BYTES
from moorline.operations.injection import Part, inject
from moorline.text.budget import one_line
from moorline.text.secrets import Redactor

UNAVAILABLE = "moorline memory is unavailable in this session, so tell the user."
_STDIN_SECONDS = 1.0
_NOTICE_CHARS = 1_000
_PARTS = {"1": Part.FIRST, "2": Part.SECOND}


def run(arguments: Sequence[str]) -> None:
    host, part = Host(), Part.ONLY
    try:
        name, part = _parsed(arguments)
        host = hosts.named(name)
        reply = host.reply(inject(host, host.request(_payload()), part), "")
    except Off:
        reply = {}
    except Exception as error:
        # The first part meets the same failure, and the user is told once.
        reply = {} if part is Part.SECOND else host.reply(UNAVAILABLE, _notice(error))
    print(json.dumps(reply, ensure_ascii=False))


def _parsed(arguments: Sequence[str]) -> tuple[str, Part]:
    """The host's name and the part. `click` would take longer to import than the hook to run."""
    words = " ".join(arguments).replace("--part=", "--part ").split()
    if "--part" not in words:
        return " ".join(words), Part.ONLY
    option = words.index("--part")
    number = "".join(words[option + 1 : option + 2])
    if number not in _PARTS:
        raise Invalid("A card has two parts", "Give --part 1, --part 2 or neither")
    return " ".join(words[:option] + words[option + 2 :]), _PARTS[number]


def _notice(error: Exception) -> str:
    cause = str(error)
    if not isinstance(error, MoorlineError):
        cause = f"Unexpected {type(error).__name__}: {error}. Run `moorline doctor`."
    return f"moorline: {one_line(Redactor()(cause))[:_NOTICE_CHARS]}"


def _payload() -> dict[str, Any]:
    """With no payload the working directory alone binds. A host that leaves stdin open is not waited for."""
    raw, deadline = b"", time.monotonic() + _STDIN_SECONDS
    while sys.stdin and select.select([0], [], [], max(deadline - time.monotonic(), 0))[0]:
        if not (chunk := os.read(0, 65_536)):
            break
        if len(raw := raw + chunk) > PAYLOAD_BYTES:
            raise Invalid(
                f"The hook's payload is over the limit of {PAYLOAD_BYTES >> 20} MiB",
                "Register it for SessionStart only",
            )
    try:
        return dict(**json.loads(raw.strip() or b"{}"))
    except (ValueError, TypeError, RecursionError):
        raise Invalid("The hook's payload is not a JSON object", "Run `moorline doctor`") from None
