"""This module is the `moorline` script.

A hook must start fast, so it is dispatched before `click` is imported.
"""

import gc
import io
import os
import sys

_COLLECT_EVERY = 50_000  # objects


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8":  # arguments and paths are UTF-8 whatever the locale
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        gc.disable()  # the process is too short to need it, and it takes a tenth of the time
        from moorline.ports import hook

        hook.run(sys.argv[2:])
        os._exit(0)  # all is closed and written, and the host need not wait for Python's teardown
    elif sys.argv[1:] == ["mcp"]:
        from moorline.ports import mcp

        mcp.serve()
    else:
        from moorline.ports.cli import cli

        gc.freeze()  # a sync makes millions of objects, and each collection would walk the modules
        gc.set_threshold(_COLLECT_EVERY)
        cli(prog_name="moorline")
