"""This module finds when a folder was created.

A new folder often gets the inode number of one just deleted.
"""

import os
import sys

if sys.platform == "linux":
    # From statx(2), since Python's `stat` has no time of birth on Linux.
    _AT_FDCWD = -100
    _STATX_BTIME = 0x800
    _STATX_LAYOUT = "=I76xqI164x"  # the fields that were filled, and the birth's seconds and rest

    def creation_time(folder: str) -> int:
        """Returns the time in nanoseconds, or 0 where the file system does not record it."""
        import ctypes
        import struct

        status = ctypes.create_string_buffer(struct.calcsize(_STATX_LAYOUT))
        statx = getattr(ctypes.CDLL(None), "statx", None)  # musl has had it only since 1.2.5
        if not statx or statx(_AT_FDCWD, os.fsencode(folder), 0, _STATX_BTIME, status):
            return 0
        filled, seconds, nanoseconds = struct.unpack(_STATX_LAYOUT, status.raw)
        return int(seconds * 10**9 + nanoseconds) if filled & _STATX_BTIME else 0

else:

    def creation_time(folder: str) -> int:
        """Returns the time in nanoseconds. On Windows, Python 3.11 gives it as `st_ctime`."""
        status = os.stat(folder)
        return int(getattr(status, "st_birthtime", status.st_ctime) * 10**9)
