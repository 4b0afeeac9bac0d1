"""This module reads git's reftable format: https://git-scm.com/docs/reftable."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_REFS, _LOGS = b"r", b"g"
_BLOCK_HEADER_BYTES = 4  # its kind and its length
_DELETED, _PEELED, _SYMBOLIC = 0, 2, 3
_LOG_KEY_END = 9  # after the ref's name come a zero and the number of the update
_ZONE_BYTES = 2
_INFLATE_BYTES = 16_384
# Git replaces tables as it works, and one may be damaged. Such a table says nothing.
_UNREADABLE = (OSError, ValueError, IndexError, zlib.error)


def ref(git: Path, name: str) -> str:
    """Returns what the ref's file would hold: a commit, `ref: ` and another ref, or nothing."""
    wanted = name.encode(errors="surrogateescape")
    for path in _newest_first(git):
        with suppress(*_UNREADABLE):
            for key, value in _Table(path).refs(wanted):
                if key == wanted:
                    return value
    return ""


def log(git: Path, prefix: str) -> Iterator[tuple[str, str]]:
    """Gives the commit and message of each update of the refs that start with `prefix`."""
    seen = set()
    for path in _newest_first(git):
        with suppress(*_UNREADABLE):
            for key, commit, message in _Table(path).logs(prefix.encode(errors="surrogateescape")):
                if commit and key not in seen:
                    yield commit, message
                seen.add(key)


def _newest_first(git: Path) -> list[Path]:
    try:
        names = (git / "reftable" / "tables.list").read_text(encoding="utf-8").split()
    except _UNREADABLE:
        return []
    return [git / "reftable" / name for name in reversed(names)]


class _Block:
    """A block holds sorted records, read in turn. A key shares its start with the one before."""

    def __init__(self, content: bytes) -> None:
        restarts = int.from_bytes(content[-2:])
        self._records = content[: -2 - 3 * restarts]
        self._position = 0

    def take(self, count: int) -> bytes:
        start, self._position = self._position, self._position + count
        if self._position > len(self._records):
            raise ValueError("a record runs past the end of its block")
        return self._records[start : self._position]

    def number(self) -> int:
        byte = self.take(1)[0]
        value = byte & 0x7F
        while byte & 0x80:
            byte = self.take(1)[0]
            value = (value + 1) << 7 | byte & 0x7F
        return value

    def text(self) -> str:
        return self.take(self.number()).decode(errors="surrogateescape")

    def first_key(self) -> bytes:
        return next(self.keys(), (b"", 0))[0]

    def keys(self) -> Iterator[tuple[bytes, int]]:
        """Yields each key and the type of its value, which the caller must read at once."""
        key, self._position = b"", 0
        while self._position < len(self._records):
            shared = self.number()
            length, value_type = divmod(self.number(), 8)
            key = key[:shared] + self.take(length)
            yield key, value_type


class _Table:
    def __init__(self, path: Path) -> None:
        self._data = data = path.read_bytes()
        if not data.startswith((b"REFT\x01", b"REFT\x02")):
            raise ValueError("not a reftable of a known version")
        self._header_bytes = 24 if data[4] == 1 else 28
        self._hash_bytes = 32 if data[4] == 2 and data[24:28] == b"s256" else 20
        # The footer ends with the positions of the logs and of their index, and a checksum.
        self._logs_start = int.from_bytes(data[-20:-12])

    def refs(self, prefix: bytes) -> Iterator[tuple[bytes, str]]:
        for block in _that_may_hold(prefix, self._ref_blocks()):
            for key, value_type in block.keys():  # noqa: SIM118
                block.number()  # the number of the update
                value = ""
                if value_type == _SYMBOLIC:
                    value = f"ref: {block.text()}"
                elif value_type != _DELETED:
                    value = block.take(self._hash_bytes).hex()
                if value_type == _PEELED:
                    block.take(self._hash_bytes)
                if key.startswith(prefix):
                    yield key, value

    def logs(self, prefix: bytes) -> Iterator[tuple[bytes, str, str]]:
        """Yields each key, commit and message. An entry that was deleted has no commit."""
        for block in _that_may_hold(prefix, self._log_blocks()):
            for key, value_type in block.keys():  # noqa: SIM118
                commit = message = ""
                if value_type != _DELETED:
                    block.take(self._hash_bytes)  # the commit before
                    commit = block.take(self._hash_bytes).hex()
                    block.text()  # name
                    block.text()  # email
                    block.number()  # time
                    block.take(_ZONE_BYTES)
                    message = block.text().rstrip("\n")
                if key[:-_LOG_KEY_END].startswith(prefix):
                    yield key, commit, message

    def _ref_blocks(self) -> Iterator[_Block]:
        data, start = self._data, 0
        block_bytes = int.from_bytes(data[5:8])
        # The first block's length includes the file's header.
        while data.startswith(_REFS, header := start or self._header_bytes):
            records = header + _BLOCK_HEADER_BYTES
            end = start + int.from_bytes(data[header + 1 : records])
            if end <= records:
                raise ValueError("a block has no length")
            yield _Block(data[records:end])
            is_padded = data[end] == 0
            start = max(end, start + block_bytes) if is_padded else end

    def _log_blocks(self) -> Iterator[_Block]:
        data, position = self._data, self._logs_start or self._header_bytes
        while data.startswith(_LOGS, position):
            position += _BLOCK_HEADER_BYTES
            inflater, content = zlib.decompressobj(), b""
            while not inflater.eof:
                piece = data[position : position + _INFLATE_BYTES]
                if not piece:
                    raise ValueError("a block is cut short")
                content += inflater.decompress(piece)
                position += len(piece) - len(inflater.unused_data)
            yield _Block(content)


def _that_may_hold(prefix: bytes, blocks: Iterator[_Block]) -> Iterator[_Block]:
    """Picks the blocks that can have a key with this prefix, by their first keys alone."""
    previous = None
    for block in blocks:
        first = block.first_key()
        if first[: len(prefix)] > prefix:
            break
        if previous and first >= prefix:
            yield previous
        previous = block
    if previous:
        yield previous
