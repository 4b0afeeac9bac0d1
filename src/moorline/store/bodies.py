"""This module packs an event's text for storage. Long tool output is most of an archive, and is
compressed.
"""

from _thread import get_ident
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from zstandard import ZstdCompressor

from moorline.errors import Damaged

_WORTH_PACKING_CHARS = 2_000


@cache
def _compressor(thread: int) -> "ZstdCompressor":
    """Returns this thread's own compressor, since it keeps state."""
    import zstandard

    return zstandard.ZstdCompressor(level=1, write_checksum=True)


def packed(kind: str, text: str) -> str | bytes:
    if kind != "result" or len(text) < _WORTH_PACKING_CHARS:
        return text
    return _compressor(get_ident()).compress(text.encode())


def unpacked(body: str | bytes) -> str:
    if isinstance(body, str):
        return body
    import zstandard

    try:
        return zstandard.decompress(body).decode()
    except zstandard.ZstdError as error:
        remedy = "Run `moorline doctor --repair`, which sets it aside"
        raise Damaged(f"history.db is damaged: {error}", remedy) from None
