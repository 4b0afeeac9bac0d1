"""This module says where moorline keeps its data and its settings."""

import os
from pathlib import Path
from typing import NamedTuple

import platformdirs

from moorline.errors import Refused

OFF_VARIABLE = "MOORLINE_OFF"
_MEANS_ON = ("", "0", "false", "no")


class Home(NamedTuple):
    data: Path
    config: Path

    @property
    def policy(self) -> Path:
        return self.config / "policy.toml"

    @property
    def registry(self) -> Path:
        return self.data / "registry.db"

    @property
    def catalog(self) -> Path:
        return self.data / "catalog.db"

    @property
    def personal(self) -> Path:
        return self.data / "personal" / "notes.db"

    def project(self, id: str) -> Path:
        return self.data / "projects" / id


def locate() -> Home:
    if chosen := os.environ.get("MOORLINE_HOME", "").strip():
        home = Home(Path(os.path.expanduser(chosen)), Path(os.path.expanduser(chosen)))
    else:
        folders = platformdirs.PlatformDirs("moorline", appauthor=False)
        home = Home(folders.user_data_path, folders.user_config_path)
    for folder in home:
        if not folder.is_absolute():  # it would be inside whatever repository the agent works in
            variable = "MOORLINE_HOME" if chosen else "HOME, XDG_DATA_HOME and XDG_CONFIG_HOME"
            raise Refused(
                "policy",
                f"moorline's folder, {folder}, is a relative path",
                f"Make {variable} absolute",
            )
    return home


def is_off_run() -> bool:
    """Tells whether the user has asked that this run have no memory."""
    return os.environ.get(OFF_VARIABLE, "").strip().lower() not in _MEANS_ON
