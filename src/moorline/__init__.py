"""moorline is a governed memory gateway for coding agents.

    with moorline.open("~/src/shop") as memory:
        memory.notes.save("Refunds are ledger rows", "Never negative orders.", type="decision")
        hits = memory.recall.search("refund")

The names in `__all__`, and what is reached from them without an underscore, are the public API.
Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from moorline.errors import (
    Busy,
    Conflict,
    Damaged,
    Invalid,
    ModelError,
    MoorlineError,
    NotFound,
    Off,
    Refused,
    StoreError,
    Unwritable,
)
from moorline.records import Event, Evidence, Hit, Note, Resolution

if TYPE_CHECKING:
    from moorline.operations.memory import Memory, open
    from moorline.recall.ask import Answer, Stages
    from moorline.recall.sources import Chat, Embedder

__version__ = "0.3.0"
__all__ = [
    "Answer",
    "Busy",
    "Chat",
    "Conflict",
    "Damaged",
    "Embedder",
    "Event",
    "Evidence",
    "Hit",
    "Invalid",
    "Memory",
    "ModelError",
    "MoorlineError",
    "NotFound",
    "Note",
    "Off",
    "Refused",
    "Resolution",
    "Stages",
    "StoreError",
    "Unwritable",
    "open",
]

# Imported when first used, since a hook imports this package and needs none of them.
_LAZY = {
    "Answer": "recall.ask",
    "Chat": "recall.sources",
    "Embedder": "recall.sources",
    "Memory": "operations.memory",
    "Stages": "recall.ask",
    "open": "operations.memory",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'moorline' has no attribute {name!r}")
        return getattr(import_module(f"moorline.{_LAZY[name]}"), name)
