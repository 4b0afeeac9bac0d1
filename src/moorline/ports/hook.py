"""This module is `moorline hook HOST [--part 1|2]`.

Whatever happens, it prints a reply and exits 0.
"""

import json
import os
import sys
import time
from collections.abc import Sequence
from typing import Any

from moorline import platforms
from moorline.errors import Invalid
from moorline.limits import PAYLOAD_BYTES
from moorline.operations.hook import reply
from moorline.operations.hook.reply import Part

_STDIN = 0
_STDIN_SECONDS = 1.0
_CHUNK_BYTES = 65_536
_PARTS = {"1": Part.FIRST, "2": Part.SECOND}


def run(arguments: Sequence[str]) -> None:
    try:
        host, part = _parsed(arguments)
    except Invalid as error:
        answer = reply.unavailable(error)
    else:
        answer = reply.answer(host, part, _payload)
    # PowerShell may stand between us and the host, and take our output for its own code page.
    print(json.dumps(answer, ensure_ascii=platforms.IS_WINDOWS), flush=True)


def _parsed(arguments: Sequence[str]) -> tuple[str, Part]:
    """Returns the host's name and the part.

    `click` would take longer to import than the hook to run.
    """
    words = " ".join(arguments).replace("--part=", "--part ").split()
    if "--part" not in words:
        return " ".join(words), Part.ONLY
    option = words.index("--part")
    number = "".join(words[option + 1 : option + 2])
    if number not in _PARTS:
        raise Invalid("A card has two parts", "Give --part 1, --part 2 or neither")
    return " ".join(words[:option] + words[option + 2 :]), _PARTS[number]


def _payload() -> dict[str, Any]:
    """With no payload, the working directory alone binds."""
    raw = _standard_input().strip()
    try:
        return dict(**json.loads(raw or b"{}"))
    except (ValueError, TypeError, RecursionError):
        raise Invalid("The hook's payload is not a JSON object", "Run `moorline doctor`") from None


def _standard_input() -> bytes:
    """A host that leaves it open is not waited for."""
    raw = b""
    deadline = time.monotonic() + _STDIN_SECONDS
    while sys.stdin and platforms.is_readable(_STDIN, max(deadline - time.monotonic(), 0)):
        chunk = os.read(_STDIN, _CHUNK_BYTES)
        if not chunk:
            break
        raw += chunk
        if len(raw) > PAYLOAD_BYTES:
            cause = f"The hook's payload is over the limit of {PAYLOAD_BYTES // 2**20} MiB"
            raise Invalid(cause, "Register it for SessionStart only")
    return raw
