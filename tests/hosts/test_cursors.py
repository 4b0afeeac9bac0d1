"""Several modules keep their state in one stored cursor."""

import importlib
import pkgutil
from collections import Counter
from typing import is_typeddict

import moorline
from moorline.hosts.jsonl import FileCursor


def test_no_two_owners_share_a_key():
    owners = set()
    for module in pkgutil.walk_packages(moorline.__path__, "moorline."):
        if module.name.startswith(("moorline.hosts", "moorline.ingest")):
            for name, value in vars(importlib.import_module(module.name)).items():
                if name.endswith("Cursor") and is_typeddict(value):
                    owners.add(value)
    keys = Counter(key for owner in owners for key in owner.__annotations__)
    shared = {key for key, count in keys.items() if count > 1}
    assert len(owners) > 10
    assert shared == FileCursor.__annotations__.keys()  # inherited, to read the place
