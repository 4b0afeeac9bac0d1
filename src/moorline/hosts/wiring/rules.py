"""This module edits our block in a rules file, and gives the bytes of scripts/inject-rules.sh."""

import os
import re
from codecs import BOM_UTF8
from pathlib import Path

from moorline import files
from moorline.errors import Invalid

_BEGIN, _END = b"<!-- moorline:begin -->", b"<!-- moorline:end -->"
_MARKER_LINE = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?[^\S\n]*(<!-- moorline:.*?)[^\S\n]*$\n?")


class Rules:
    """In a file with no final line end the block gets none, so that `undo` can restore that."""

    permits = False

    def __init__(self, path: Path) -> None:
        self._path = path
        self.description = f"add the rules block to {path}"
        self.undoing = f"take the rules block out of {path}"

    def _parts(self) -> tuple[bytes, bytes, bytes]:
        """Returns what is before the block, the block with its line end, and what is after it."""
        content = self._path.read_bytes() if self._path.exists() else b""
        markers = list(_MARKER_LINE.finditer(content))
        if b"\0" in content or [marker[1] for marker in markers] not in ([], [_BEGIN, _END]):
            cause = f"{self._path} has broken moorline markers, or is not UTF-8"
            raise Invalid(cause, "Correct it; it was left untouched")
        if content and not os.access(self._path, os.W_OK):
            raise Invalid(f"{self._path} is read-only", "Check its permissions")
        if not markers:
            return content, b"", b""
        start, end = markers[0].start(), markers[1].end()
        if content.startswith(BOM_UTF8, start):
            start += len(BOM_UTF8)
        return content[:start], content[start:end], content[end:]

    def state(self) -> str:
        _, block, _ = self._parts()
        if not block:
            return "missing"
        return "done" if _rules() in block.replace(b"\r", b"") else "outdated"

    def apply(self) -> None:
        before, old, after = self._parts()
        line_end = _line_end(before + old)
        block = b"\n".join([_BEGIN, _rules(), _END]).replace(b"\n", line_end)
        if (old or before).endswith(b"\n") or not self._path.exists():
            block += line_end
        elif before and not old:
            before += line_end
        files.replace(self._path, before + block + after, 0o644)

    def undo(self) -> None:
        before, block, after = self._parts()
        ends_open = not block.endswith(b"\n")
        if ends_open:
            before = before.removesuffix(_line_end(before))
        if before or after or ends_open or self._path.is_symlink():
            files.replace(self._path, before + after)
        else:
            self._path.unlink()


def _rules() -> bytes:
    return files.template("rules.md").encode()


def _line_end(content: bytes) -> bytes:
    return b"\r\n" if content.partition(b"\n")[0].endswith(b"\r") else b"\n"
