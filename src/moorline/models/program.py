"""This module runs a command as a model, with the prompt as its input and the reply as output."""

import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import IO

from moorline import platforms
from moorline.errors import ModelError
from moorline.limits import MODEL_REPLY_BYTES
from moorline.text.budget import one_line, visible
from moorline.text.secrets import Redactor

# A program's reason for failing comes last. Codex prints the whole prompt before it.
_COMPLAINT_LINES = 3
_COMPLAINT_CHARACTERS = 600
_REDACTED_BYTES = 65536  # far more than is shown, since a cut could split a credential


class Program:
    """`check` runs before every start, and raises unless the command is still the trusted one."""

    def __init__(
        self,
        argv: Sequence[str],
        timeout: float,
        check: Callable[[], None],
        variables: Mapping[str, str] | None = None,
    ) -> None:
        self._argv, self._timeout, self._check = list(argv), timeout, check
        self._variables = dict(variables or {})

    def __call__(self, system: str, prompt: str) -> str:
        self._check()
        # Files, so that a command that does not read, or complains at length, cannot block us.
        with tempfile.TemporaryFile() as request, tempfile.TemporaryFile() as errors:
            request.write(f"{system}\n\n{prompt}\n".encode(errors="replace"))
            request.seek(0)
            deadline = time.monotonic() + self._timeout
            status, reply = self._wait_for(self._start(request, errors))
            if not status:
                return reply.decode(errors="replace").strip()
            why = f"it exited with status {status}"
            if time.monotonic() >= deadline:
                why = f"it did not answer within {self._timeout} seconds"
            errors.seek(max(0, errors.seek(0, os.SEEK_END) - _REDACTED_BYTES))
            # Claude Code reports a provider's error on its standard output.
            if complaint := _last_lines(errors.read() + b"\n" + reply):
                why += f', and said "{complaint}"'
            raise self._failed(why)

    def _start(self, request: IO[bytes], errors: IO[bytes]) -> subprocess.Popen[bytes]:
        try:
            # Not in the project's folder, from which it could load code that was never trusted.
            return subprocess.Popen(
                self._argv,
                stdin=request,
                stdout=subprocess.PIPE,
                stderr=errors,
                cwd="/",
                env={**os.environ, **self._variables},
                start_new_session=True,
            )
        except OSError as error:
            raise self._failed(f"it cannot be started: {error.strerror}") from None

    def _wait_for(self, process: subprocess.Popen[bytes]) -> tuple[int, bytes]:
        """Returns its exit status and its output."""
        with process:
            assert process.stdout
            timer = threading.Timer(self._timeout, platforms.end_with_children, (process.pid,))
            timer.start()
            try:
                reply = process.stdout.read(MODEL_REPLY_BYTES)
                if len(reply) == MODEL_REPLY_BYTES:
                    raise self._failed(f"it wrote more than {MODEL_REPLY_BYTES >> 20} MiB")
                return process.wait(), reply
            finally:
                timer.cancel()
                if process.poll() is None:
                    platforms.end_with_children(process.pid)

    def _failed(self, why: str) -> ModelError:
        return ModelError(
            f"The model command {self._argv[0]} failed: {why}",
            "Run it by hand, and check [model] in the policy",
        )


def _last_lines(output: bytes) -> str:
    """Returns the end of an output on one line, without credentials or control characters."""
    lines = Redactor()(output[-_REDACTED_BYTES:].decode(errors="replace")).splitlines()
    distinct = dict.fromkeys(line.strip() for line in reversed(lines) if line.strip())
    ending = " ".join(reversed(list(distinct)[:_COMPLAINT_LINES]))
    return visible(one_line(ending))[-_COMPLAINT_CHARACTERS:]
