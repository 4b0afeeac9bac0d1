"""This module holds the file handling that several layers share."""

import os
from pathlib import Path

from moorline import platforms
from moorline.errors import Invalid
from moorline.limits import FILE_BYTES

PACKAGE = Path(__file__).parent
# A wheel carries templates/ and adapters/ in bundle/; a checkout has them at its root.
BUNDLE = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[1]


def template(name: str) -> str:
    return (BUNDLE / "templates" / name).read_text(encoding="utf-8").strip()


def private_folder(path: Path) -> Path:
    """Create `path` and any missing parent with mode 0700."""
    if not path.is_dir():
        private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def read_text(path: Path, limit: int = FILE_BYTES) -> str:
    """Returns the text of a file that a person saved, without its byte-order mark and with LF line
    ends.
    """
    try:
        if path.stat().st_size > limit:
            raise Invalid(
                f"{path} is larger than the limit of {limit:,} bytes", "Split it or shorten it"
            )
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise Invalid(f"{path} is not UTF-8 (byte {error.start})", "Save it as UTF-8") from None
    except OSError as error:
        raise Invalid(
            f"{path} cannot be read: {error.strerror}", "Check the path and its permissions"
        ) from None


def replace(path: Path, content: bytes, mode: int = 0o600) -> None:
    """Write a file whole or not at all. An existing one keeps its mode, and a symlink stays one."""
    import tempfile  # not before, since most hooks replace no file

    path = path.resolve()
    private_folder(path.parent)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        os.chmod(draft, path.stat().st_mode if path.exists() else mode)
        platforms.replace(draft, path)
    except BaseException:
        os.unlink(draft)
        raise
