"""This module holds everything that is done one way on Windows and another on Linux and macOS."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

IS_WINDOWS = sys.platform == "win32"
SCRIPT = "moorline.exe" if IS_WINDOWS else "moorline"
_POLL_SECONDS = 0.005


def which(program: str) -> str:
    """Finds a program on PATH. `shutil.which` would also look in the current folder."""
    endings = (".exe", ".cmd", ".bat") if IS_WINDOWS else ("",)
    folders = filter(os.path.isabs, os.get_exec_path())
    paths = (os.path.join(folder, program + ending) for folder in folders for ending in endings)
    return next((path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), "")


def bare_environment(home: Path) -> dict[str, str]:
    """Returns the least environment in which Python starts, and takes `home` for the user's."""
    needed = ("PYTHONPATH", "SYSTEMROOT", "PATH") if IS_WINDOWS else ("PYTHONPATH",)
    kept = {name: os.environ.get(name, "") for name in needed}
    return {**kept, "USERPROFILE" if IS_WINDOWS else "HOME": str(home)}


if sys.platform == "win32":
    import _winapi
    import msvcrt

    _PATIENCE_SECONDS = 10
    _OUR_LAUNCHERS = ("moorline.exe", "python.exe")
    _PLAIN_WORD = r"[\w:./-]+"

    @contextmanager
    def locked(folder: Path, *, alone: bool) -> Iterator[None]:
        """Holds the lock alone, since two appends to one file can overwrite each other here."""
        with open(folder / ".locked", "ab") as file:
            # Windows says PermissionError of a lock that is held, and Wine gives no reason.
            _patiently(lambda: msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1), OSError)
            try:
                yield
            finally:
                msvcrt.locking(file.fileno(), msvcrt.LK_UNLCK, 1)

    def replace(source: str | Path, target: Path) -> None:
        """A file cannot be replaced while it is read, as a virus scanner does with new ones."""
        _patiently(lambda: os.replace(source, target), PermissionError)

    def _patiently(attempt: Callable[[], None], in_use: type[OSError]) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with suppress(in_use):
                attempt()
                return
            time.sleep(_POLL_SECONDS)
        attempt()

    def is_readable(descriptor: int, seconds: float) -> bool:
        """Tells whether a read would return at once, as it does at the end. It waits up to
        `seconds`.
        """
        if os.isatty(descriptor):
            return False
        deadline = time.monotonic() + seconds
        with suppress(OSError):  # it is a file, or a pipe that was closed
            while not _winapi.PeekNamedPipe(msvcrt.get_osfhandle(descriptor))[0]:
                if time.monotonic() >= deadline:
                    return False
                time.sleep(_POLL_SECONDS)
        return True

    def is_terminal(descriptor: int) -> bool:
        """`isatty` alone is true of NUL too, which agents give their commands to read."""
        if not os.isatty(descriptor):
            return False
        import ctypes

        handle, mode = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor)), ctypes.c_ulong()
        return bool(ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(mode)))

    def ask_on_terminal(descriptor: int, question: str) -> str:
        with open("CONOUT$", "w", encoding="utf-8", errors="replace") as screen:
            screen.write(question)
        with open("CONIN$", encoding="utf-8") as keyboard:
            return keyboard.readline(100)

    def end_with_children(process: int) -> None:
        import signal
        import subprocess

        taskkill = os.path.join(os.environ["SYSTEMROOT"], "System32", "taskkill.exe")
        subprocess.run(
            [taskkill, "/F", "/T", "/PID", str(process)], capture_output=True, check=False
        )
        with suppress(OSError):  # it has ended already, unless taskkill failed
            os.kill(process, signal.SIGTERM)

    def host_process() -> int:
        """Returns the process that ran moorline, past the launchers that stand for a script."""
        import ctypes
        import struct

        # PROCESSENTRY32W: its size, the process's id, its parent's id and its program's name.
        layout = struct.Struct("I4xI20xI8x520s4x")
        entry = ctypes.create_string_buffer(layout.pack(layout.size, 0, 0, b""))
        kernel, processes = ctypes.windll.kernel32, {}
        snapshot = kernel.CreateToolhelp32Snapshot(2, 0)  # TH32CS_SNAPPROCESS
        is_filled = kernel.Process32FirstW(snapshot, entry)
        while is_filled:
            _, id, parent, name = layout.unpack_from(entry)
            processes[id] = parent, name.decode("utf-16-le", "replace").partition("\0")[0].lower()
            is_filled = kernel.Process32NextW(snapshot, entry)
        kernel.CloseHandle(snapshot)
        process = processes[os.getpid()][0]
        for launcher in reversed(_OUR_LAUNCHERS):
            if process in processes and processes[process][1] == launcher:
                process = processes[process][0]
        return process

    def for_a_hook(argv: Sequence[str]) -> str:
        """Returns a command that cmd and PowerShell both take, since a host may use either."""
        program = argv[0].replace("\\", "/")
        if not re.fullmatch(_PLAIN_WORD, program):
            program = f'cmd /d /c call "{argv[0]}"'
        return " ".join([program, *argv[1:]])

    def to_type(argv: Sequence[str], folder: str = "") -> str:
        """Returns a command for the user to paste, here into PowerShell."""

        def word(text: str) -> str:
            quoted = re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", text)
            return text if re.fullmatch(_PLAIN_WORD, text) else f"'{quoted}'"

        command = " ".join(map(word, argv))
        return f"cd -LiteralPath {word(folder)}; {command}" if folder else command

else:
    import fcntl

    replace = os.replace
    is_terminal = os.isatty
    host_process = os.getppid

    @contextmanager
    def locked(folder: Path, *, alone: bool) -> Iterator[None]:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
            yield
        finally:
            os.close(descriptor)

    def is_readable(descriptor: int, seconds: float) -> bool:
        import select

        return bool(select.select([descriptor], [], [], seconds)[0])

    def ask_on_terminal(descriptor: int, question: str) -> str:
        terminal = os.open(os.ttyname(descriptor), os.O_RDWR | os.O_NOCTTY)
        with open(terminal, "r+b", buffering=0) as device:
            device.write(question.encode(errors="replace"))
            return device.readline(100).decode(errors="replace")

    def end_with_children(process: int) -> None:
        """Ends a process and its children. It must have been started in a session of its own."""
        import signal

        with suppress(ProcessLookupError):
            os.killpg(process, signal.SIGKILL)

    def for_a_hook(argv: Sequence[str]) -> str:
        return to_type(argv)

    def to_type(argv: Sequence[str], folder: str = "") -> str:
        import shlex

        return f"cd {shlex.quote(folder)} && {shlex.join(argv)}" if folder else shlex.join(argv)
