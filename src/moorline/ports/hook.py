"""`moorline hook HOST`. It never blocks the host: whatever happens, it prints a reply and exits 0."""

import json
import os
import select
import sys
import time
from typing import Any

from moorline import hosts
from moorline.errors import Invalid, MoorlineError, Off
from moorline.gateway.injection import inject
from moorline.hosts.base import Host
from moorline.limits import PAYLOAD_BYTES
from moorline.text.budget import one_line
from moorline.text.secrets import Redactor

UNAVAILABLE = "moorline memory is unavailable in this session, so tell the user."
_STDIN_SECONDS = 1.0


def run(name: str) -> None:
    host = Host()
    try:
        host = hosts.named(name)
        reply = host.reply(inject(host, host.request(_payload())), "")
    except Off:
        reply = {}
    except Exception as error:
        known = isinstance(error, MoorlineError)
        cause = str(error) if known else f"Unexpected {type(error).__name__}: {error}. Run `moorline doctor`."
        reply = host.reply(UNAVAILABLE, f"moorline: {one_line(Redactor()(cause))[:1_000]}")
    print(json.dumps(reply, ensure_ascii=False))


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
