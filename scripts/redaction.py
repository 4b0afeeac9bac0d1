"""How well the redactor does. docs/benchmarks.md has the figures.

uv run python -m scripts.redaction set FILE       credentials and look-alikes, as JSON
uv run python -m scripts.redaction real FILE...   every redaction in real transcripts
"""

import json
import sys
from pathlib import Path

from moorline.hosts import HOSTS
from moorline.records import RawEvent
from moorline.text.secrets import Redactor, scan

_PIECE = 8  # a secret counts as stored if this many of its characters in a row are
_CONTEXT = 50


def leaks(secret, redacted):
    starts = range(max(len(secret) - _PIECE, 0) + 1)
    return any(secret[start : start + _PIECE] in redacted for start in starts)


def score(path):
    redact, cases = Redactor(), json.loads(Path(path).read_text())
    stored = [case for case in cases["credentials"] if leaks(case["secret"], redact(case["text"]))]
    altered = [line for line in cases["lookalikes"] if redact(line) != line]
    print(f"{len(cases['credentials']) - len(stored)} redacted, {len(altered)} look-alikes altered")
    for case in stored:
        print(f"stored: {redact(case['text'])!r}")
    for line in altered:
        print(f"altered: {line!r}")


def texts_in(path):
    for host in HOSTS.values():
        for transcript in host.identify(str(Path(path).resolve())):
            for items in host.read(transcript, {}):
                yield from (item.text for item in items if isinstance(item, RawEvent))


def real(paths):
    events = changed = 0
    for path in paths:
        for text in texts_in(path):
            raw = text.encode(errors="replace")
            found = scan.find(raw)
            events, changed = events + 1, changed + bool(found)
            for start, end, kind in found:
                print(f"{kind}: {raw[max(start - _CONTEXT, 0) : start]} {raw[start:end][:80]}")
    print(f"{changed} of {events:,} events changed: {changed / events:.3%}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["set", path]:
            score(path)
        case ["real", *paths] if paths:
            real(paths)
        case _:
            sys.exit(__doc__)
