"""Takes OpenBLAS along for the libraries that need it, since few machines with a GPU have it."""

import contextlib
import ctypes
import functools
import re
import subprocess
import tarfile
import tempfile
from pathlib import Path

from library import ROOT

SONAME = "libopenblas.so.0"
ARCHIVE = "openblas.tar.xz"


def is_needed_by(library: bytes) -> bool:
    return SONAME.encode() in library


def pack(library: bytes, folder: Path) -> None:
    """With what it needs in turn, in the order for loading."""
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(library)
        listing = subprocess.run(["ldd", file.name], capture_output=True, text=True).stdout
    with tarfile.open(folder / ARCHIVE, "w:xz", preset=1, dereference=True) as tar:
        for name, path in reversed(re.findall(r"(lib(?:openblas|gfortran|quadmath)\S+) => (/\S+)", listing)):
            tar.add(path, name)


@functools.cache
def load() -> None:
    """Where the copy is too new for the machine's glibc, the machine's own is left to serve."""
    with contextlib.suppress(OSError), tarfile.open(ROOT / ARCHIVE, "r|xz") as tar:
        for member in tar:
            with tempfile.NamedTemporaryFile() as file:
                Path(file.name).write_bytes(stream.read() if (stream := tar.extractfile(member)) else b"")
                ctypes.CDLL(file.name)
