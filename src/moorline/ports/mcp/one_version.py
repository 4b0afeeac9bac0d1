"""This module keeps a running server on one version of moorline, through any upgrade.

A server imports some modules only when a call needs them. By then the files may be those of
another version, so it reads them all when it starts and imports from that copy.
"""

import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path

import moorline


class _KeptSource(SourceFileLoader):
    """This loader gives a module as its file was when the loader was made."""

    def __init__(self, name: str, file: Path) -> None:
        super().__init__(name, str(file))
        self._source = file.read_bytes()
        self._stats = dict(super().path_stats(self.path))

    def get_data(self, path: str) -> bytes:
        return self._source if path == self.path else super().get_data(path)

    def path_stats(self, path: str) -> dict[str, float]:
        """Returns the kept time and size, so that another version's bytecode is not used."""
        return self._stats


class _KeptPackage:
    """This finder answers every import of one of moorline's modules."""

    def __init__(self) -> None:
        package = Path(moorline.__file__).parent
        self._loaders = {}
        for file in package.rglob("*.py"):
            parts = file.relative_to(package.parent).with_suffix("").parts
            name = ".".join(parts).removesuffix(".__init__")
            self._loaders[name] = _KeptSource(name, file)

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if loader := self._loaders.get(name):
            return spec_from_file_location(name, loader.path, loader=loader)
        return None


def keep() -> None:
    sys.meta_path.insert(0, _KeptPackage())
