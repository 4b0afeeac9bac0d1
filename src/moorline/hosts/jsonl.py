"""This module reads a JSONL transcript that is still growing, from where the last read stopped."""

import importlib
import io
import json
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, TypedDict, cast

from moorline import crashes
from moorline.limits import FILE_BYTES, LINE_BYTES
from moorline.records import Cursor, Item, Skip

Record = dict[str, Any]
_ANCHOR_BYTES = 4096
# The line may hold a password, and a whole checksum would confirm a guess at it.
_CHECKSUM_MASK = 0x3FF
_BUFFER_BYTES = 256 * 1024
# What a record of the wrong shape makes a parser raise. Catching these once keeps the parsers free
# of checks.
MALFORMED = (AttributeError, LookupError, TypeError, ValueError, RecursionError, OverflowError)
READER_BUG = "a bug in moorline's reader"
_JSON_TYPES = (dict, list, str, int, float, type(None))


class FileCursor(TypedDict, total=False):
    """This is a place in a file."""

    offset: int  # of the next unread byte
    anchor: tuple[int, int]  # the length and checksum of the bytes just before it
    line: int  # the number of the record last yielded
    line_start: int  # and its offset


def place_of(cursor: Cursor) -> FileCursor:
    return cast(FileCursor, cursor)


def _open(path: str, offset: int) -> BinaryIO:
    if not path.endswith(".zst"):
        file = open(path, "rb", buffering=_BUFFER_BYTES)  # noqa: SIM115
        file.seek(offset)
        return file
    import zstandard

    class Stream(io.RawIOBase):
        """This decompresses a file, and fails with OSError as any other file does."""

        def __init__(self) -> None:
            file = open(path, "rb")  # noqa: SIM115
            self.source = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)

        def readable(self) -> bool:
            return True

        def readinto(self, buffer: Any) -> int:
            try:
                self.source.seek(max(offset, self.source.tell()))
                return self.source.readinto(buffer)
            except zstandard.ZstdError as error:
                raise OSError(str(error)) from None

        def close(self) -> None:
            self.source.close()  # type: ignore[no-untyped-call]

    return cast(BinaryIO, io.BufferedReader(Stream(), _BUFFER_BYTES))


def check_place(path: str, cursor: Cursor) -> bool:
    """Says whether the bytes before the cursor are those last read.

    If they are not, the cursor is reset.
    """
    place = place_of(cursor)
    if offset := place.get("offset"):
        length, checksum = place["anchor"]
        with _open(path, offset - length) as file:
            if _checksum(file.read(length)) == checksum & _CHECKSUM_MASK:
                return True
        cursor.clear()
    return False


def records(path: str, cursor: Cursor) -> Iterator[Record | Skip]:
    """Yields each record after the cursor, which moves on as they are yielded."""
    place = place_of(cursor)
    offset = place.get("offset", 0)
    with _open(path, offset) as file:
        while line := file.readline(LINE_BYTES):
            length = len(line)
            record: Record | Skip | None
            if length == LINE_BYTES and not line.endswith(b"\n"):
                record = Skip(f"line over {LINE_BYTES >> 20} MiB")
                while not line.endswith(b"\n") and (line := file.readline(_BUFFER_BYTES)):
                    length += len(line)
            else:
                record = _parsed(line)
            if not isinstance(record, dict) and not line.endswith(b"\n"):
                return  # half written: it is read again once it is whole
            place["line_start"] = offset
            offset += length
            anchor = line[-_ANCHOR_BYTES:]
            place["offset"], place["anchor"] = offset, (len(anchor), _checksum(anchor))
            if record is not None:
                place["line"] = place.get("line", 0) + 1
                yield record


def _parsed(line: bytes) -> Record | Skip | None:
    if b"\0" in line:  # a crash leaves padding, and the host's next record follows it directly
        line = line.rstrip(b"\0\r\n").rpartition(b"\0")[2] or b"\0"
    try:
        record = _loads(line)
    except (ValueError, RecursionError):
        return None if line.isspace() else Skip("broken line")
    return record if isinstance(record, dict) else Skip("broken line")


def _loads(line: bytes) -> Any:
    """msgspec is twice as fast, and is used where it is loaded: a hook cannot wait for that.

    It refuses some JSON that hosts write, such as half a surrogate pair.
    """
    if msgspec := sys.modules.get("msgspec"):
        try:
            return msgspec.json.decode(line)
        except (msgspec.DecodeError, ValueError):
            pass
    return json.loads(line)


def prepare_for_bulk() -> None:
    importlib.import_module("msgspec")


def _checksum(raw: bytes) -> int:
    return zlib.crc32(raw) & _CHECKSUM_MASK


def at_offset(offset: int) -> Cursor:
    """Returns a cursor that takes no heed of the bytes before it."""
    return {"offset": offset, "anchor": (0, _checksum(b""))}


def near_end(path: str, size: int) -> Cursor:
    """Returns a cursor at the start of the line that holds the first of the last `size` bytes."""
    target = os.path.getsize(path) - size
    offset = lines = 0
    with open(path, "rb") as file:
        while (start := file.tell()) < target:
            chunk = file.read(min(_BUFFER_BYTES, target - start))
            if not chunk:
                break
            if ended := chunk.count(b"\n"):
                lines += ended
                offset = start + chunk.rindex(b"\n") + 1
        file.seek(max(offset - _ANCHOR_BYTES, 0))
        anchor = file.read(min(offset, _ANCHOR_BYTES))
    return {"offset": offset, "line": lines, "anchor": (len(anchor), _checksum(anchor))}


def _whole_lines(path: str) -> Iterator[bytes]:
    """Yields the file in large pieces, for searches that need no parsing."""
    with _open(path, 0) as file:
        while chunk := file.read(_BUFFER_BYTES):
            yield chunk + file.readline(LINE_BYTES)


def find(path: str, field: str, value: str, before: int) -> int | None:
    """Returns the offset of the first line with this field and value, if before `before`."""
    needle = json.dumps(value).encode()
    labels = (f'"{field}":'.encode(), f'"{field}": '.encode())
    offset = 0
    for chunk in _whole_lines(path):
        at = chunk.find(needle)
        while at >= 0 and not chunk.endswith(labels, 0, at):
            at = chunk.find(needle, at + 1)
        if at >= 0:
            start = offset + chunk.rfind(b"\n", 0, at) + 1
            return start if start < before else None
        offset += len(chunk)
        if offset >= before:
            break
    return None


def ids_among(path: str, ids: set[str]) -> set[str]:
    """Returns those of `ids` that are a record's or a call's own id in the file."""
    wanted = {id.encode(): id for id in ids}
    found: set[str] = set()
    for chunk in _whole_lines(path):
        own_ids = re.findall(rb'"(?:uuid|id|call_id)": ?"([^"]+)"', chunk)
        found.update(wanted[id] for id in wanted.keys() & own_ids)
    return found


def head(path: str, count: int) -> Iterator[Record]:
    return (record for record in islice(records(path, {}), count) if isinstance(record, dict))


def parsed(record: Record | Skip, parse: Callable[[Record], Iterator[Item]]) -> list[Item]:
    if isinstance(record, Skip):
        return [record]
    try:
        return list(parse(record))
    except Exception as error:
        if isinstance(error, OSError | MemoryError):
            raise
        if _is_about_the_record(error):
            return [Skip("malformed record")]
        crashes.record(error)
        return [Skip(READER_BUG)]


def _is_about_the_record(error: Exception) -> bool:
    if isinstance(error, AttributeError):  # a missing attribute of our own object is our mistake
        return isinstance(error.obj, _JSON_TYPES)
    return isinstance(error, MALFORMED)


def read(
    path: str, cursor: Cursor, parse: Callable[[Record], Iterator[Item]]
) -> Iterator[list[Item]]:
    check_place(path, cursor)
    for record in records(path, cursor):
        yield parsed(record, parse)


def unknown(kind: object) -> Skip:
    return Skip(f"unknown record type {kind}")


def whole(path: str | Path) -> Record:
    """Reads a file that is one JSON object, which its host writes anew at each change."""
    if os.path.getsize(path) > FILE_BYTES:
        raise OSError(f"it is larger than the limit of {FILE_BYTES >> 20} MiB")
    try:
        return dict(**json.loads(Path(path).read_bytes()))
    except MALFORMED:
        raise OSError("it is not a whole JSON object") from None
