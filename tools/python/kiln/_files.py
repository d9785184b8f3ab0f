"""Writes a file as the command does, so that a build system never sees half of it."""

import os
import tempfile
from pathlib import Path

from ._library import AnyPath

# These lead to whatever a descriptor is open on, which may be a file that holds more.
_DESCRIPTOR_FOLDERS = Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd")


def _replace(path: Path, text: str) -> None:
    with tempfile.TemporaryDirectory(prefix=".kiln-", dir=path.parent) as folder:
        part = Path(folder, "graph")
        part.write_text(text, encoding="utf-8")
        os.replace(part, path)


def write_whole(name: AnyPath, text: str) -> None:
    """A link is followed, and a device, a pipe or a descriptor is written directly."""
    path = Path(name)
    if path.exists() and (not path.is_file() or path.parent in _DESCRIPTOR_FOLDERS):
        with path.open("a", encoding="utf-8") as stream:
            stream.write(text)
        return
    try:
        _replace(path.resolve(), text)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(name)) from None
