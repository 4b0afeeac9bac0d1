"""These modules take credentials out of text.

A credential is known by its own format (`formats`), by what a name says of its value (`cues`,
`named`, `blocks`, `tables`, `prose`, `phrases`), by its place in a URL or a command (`places`) or
after a user's name (`pairs`), or by having been seen before in its session (`recurring`). Whether
a value is a secret or just code is for `values` to say.

Every search starts at a literal and looks a bounded way around it, so time is linear in the text.
The work is done on bytes, where lower-casing keeps every offset.
"""

import re
from collections.abc import Sequence

VERSION = 3  # raise it whenever more is found, so that stored text is hidden by it too


def drop_private(text: str) -> str:
    if "<" not in text:
        return text
    from moorline.text.secrets import private  # late, since a hook's log lines hold no tag

    return private.dropped(text)


class Redactor:
    """Removes credentials, private spans and the policy's own patterns from text."""

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self.patterns = tuple(patterns)

    def kind_in(self, text: str) -> str | None:
        """Returns the kind of the first credential in `text`, if it holds one."""
        if secrets := _find(text.encode(errors="replace")):
            return secrets[0][2]
        unmarked = text.replace("[redacted]", " ")
        if any(re.search(pattern, unmarked) for pattern in self.patterns):
            return "match of a policy pattern"
        return None

    def __call__(self, text: str) -> str:
        raw = drop_private(text).encode(errors="replace")
        pieces, position = [], 0
        for start, end, kind in _find(raw):
            self._recognised(raw[start:end], kind)
            pieces += [raw[position:start], b"[redacted %s]" % kind.encode()]
            position = end
        text = b"".join([*pieces, raw[position:]]).decode(errors="replace")
        for pattern in self.patterns:
            text = re.sub(pattern, "[redacted]", text)
        return text

    def _recognised(self, value: bytes, kind: str) -> None:
        """This redactor keeps nothing of what it removes. That of a session does."""


def _find(raw: bytes) -> Sequence[tuple[int, int, str]]:
    # A hook that has only ids, names and pointers to log is spared compiling the patterns.
    if re.fullmatch(rb"[0-9a-f-]*|[\w-]{1,19}|(?:[hnp]\d{1,10} ?)+", raw):
        return ()
    from moorline.text.secrets import scan

    return scan.find(raw)
