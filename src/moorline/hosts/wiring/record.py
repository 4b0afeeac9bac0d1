"""This module records what `install` found or wrote, where a host's files cannot show it.

It holds digests, flags and the names of keys, and never a setting that could be a credential.
"""

import json
from pathlib import Path
from typing import Any

from moorline import files, home


def recall(config: Path, fact: str) -> Any:
    return _facts().get(f"{fact}: {config}")


def remember(config: Path, fact: str, value: object) -> None:
    _write({**_facts(), f"{fact}: {config}": value})


def drop(config: Path, fact: str) -> None:
    facts = _facts()
    if facts.pop(f"{fact}: {config}", None) is not None:
        _write(facts)


def _path() -> Path:
    return home.locate().data / "wiring.json"


def _facts() -> dict[str, Any]:
    try:
        return dict(json.loads(_path().read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}


def _write(facts: dict[str, Any]) -> None:
    if facts:
        files.replace(_path(), json.dumps(facts, indent=2).encode())
    else:
        _path().unlink()
