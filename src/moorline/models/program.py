"""A model behind a command: the prompt on its standard input, the reply on its standard output."""

import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Sequence

from moorline import platforms
from moorline.errors import ModelError
from moorline.limits import MODEL_REPLY_BYTES


class Program:
    """`check` runs before every start, and raises unless the command is still the trusted one."""

    def __init__(self, argv: Sequence[str], timeout: float, check: Callable[[], None]) -> None:
        self._argv, self._timeout, self._check = list(argv), timeout, check

    def __call__(self, system: str, prompt: str) -> str:
        self._check()
        # A file, so that a command that does not read cannot block us.
        with tempfile.TemporaryFile() as request:
            request.write(f"{system}\n\n{prompt}\n".encode(errors="replace"))
            request.seek(0)
            try:
                # Not in the project's folder, from which it could load code that was never trusted.
                process = subprocess.Popen(
                    self._argv,
                    stdin=request,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    cwd="/",
                    start_new_session=True,
                )
            except OSError as error:
                raise self._failed(f"it cannot be started: {error.strerror}") from None
        with process:
            assert process.stdout
            deadline = time.monotonic() + self._timeout
            timer = threading.Timer(self._timeout, platforms.end_with_children, (process.pid,))
            timer.start()
            try:
                reply = process.stdout.read(MODEL_REPLY_BYTES)
                if len(reply) == MODEL_REPLY_BYTES:
                    raise self._failed(f"it wrote more than {MODEL_REPLY_BYTES >> 20} MiB")
                status = process.wait()
            finally:
                timer.cancel()
                if process.poll() is None:
                    platforms.end_with_children(process.pid)
        if status:
            late = time.monotonic() >= deadline
            raise self._failed(
                f"it did not answer within {self._timeout} seconds"
                if late
                else f"it exited with status {status}"
            )
        return reply.decode(errors="replace").strip()

    def _failed(self, why: str) -> ModelError:
        return ModelError(
            f"The model command {self._argv[0]} failed: {why}",
            "Run it by hand, and check [model] in the policy",
        )
