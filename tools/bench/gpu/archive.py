"""What a packed folder holds: a list of contents, and one archive of libraries and arrays.

Every library carries the same support code, so together they compress to a small part of their sizes.
"""

import io
import json
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from library import KilnError

from . import openblas
from .cases import Case

VERSION = 1
CONTENTS, ARCHIVE = "contents.json", "libraries.tar.xz"
GIVEN = "given"  # Holds copies of a corpus's judge and of a bench folder's workloads.


class Writer:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._tar = tarfile.open(folder / ARCHIVE, "w:xz", preset=2)
        self._entries: list[dict[str, Any]] = []
        self.failures: dict[str, str] = {}

    def _add_file(self, name: str, data: bytes) -> None:
        member = tarfile.TarInfo(f"{len(self._entries)}/{name}")
        member.size = len(data)
        self._tar.addfile(member, io.BytesIO(data))

    def add(self, kind: str, case: Case, library: bytes) -> None:
        if openblas.is_needed_by(library) and not (self._folder / openblas.ARCHIVE).exists():
            openblas.pack(library, self._folder)
        arrays = io.BytesIO()
        np.savez(arrays, *case.arguments, *case.expected)
        self._add_file("arrays.npz", arrays.getvalue())
        self._add_file("library.so", library)
        self._entries.append({"kind": kind, "name": case.name, "arguments": len(case.arguments), "rules": case.rules})

    def close(self) -> int:
        """Gives the number of libraries."""
        self._tar.close()
        contents = {"version": VERSION, "entries": self._entries, "failures": self.failures}
        (self._folder / CONTENTS).write_text(json.dumps(contents))
        return len(self._entries)


class Reader:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        contents = json.loads((folder / CONTENTS).read_text())
        if contents["version"] != VERSION:
            raise KilnError(f"{folder / CONTENTS} has version {contents['version']}, but this reads {VERSION}")
        self._entries = contents["entries"]
        self.failures: dict[str, str] = contents["failures"]

    def __iter__(self) -> Iterator[tuple[str, Case, bytes]]:
        """Each kind, case and library, as they were added."""
        with tarfile.open(self._folder / ARCHIVE, "r|xz") as tar:
            files = (stream.read() for member in tar if (stream := tar.extractfile(member)))
            for entry in self._entries:
                arrays, count = list(np.load(io.BytesIO(next(files))).values()), entry["arguments"]
                yield (
                    entry["kind"],
                    Case(entry["name"], "", arrays[:count], arrays[count:], entry["rules"]),
                    next(files),
                )
