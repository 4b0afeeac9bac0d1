"""This module keeps the questions that `install` could not ask, for want of a terminal.

Every other question about a host that is wired has had its answer, and is not asked again.
"""

from moorline import files
from moorline.home import Home

ARCHIVE = "archive"


class OpenQuestions:
    """A question is `ARCHIVE`, or the name of a host whose tools may be allowed."""

    def __init__(self, home: Home) -> None:
        self._path = home.config / "open-questions"
        self._open = set(files.read_text(self._path).split()) if self._path.exists() else set()

    def __contains__(self, question: str) -> bool:
        return question in self._open

    def record(self, question: str, answer: bool | None) -> None:
        if answer is None:
            self._open.add(question)
        else:
            self._open.discard(question)
        if self._open:
            files.replace(self._path, "\n".join(sorted(self._open)).encode())
        else:
            self._path.unlink(missing_ok=True)
