"""Paths as a reader wants them."""

from pathlib import Path


def shown(path: str, folder: Path) -> str:
    """Relative to `folder` if it is inside it."""
    return path.removeprefix(f"{folder}/").removeprefix("./")
