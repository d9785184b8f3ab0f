"""Compiled libraries on disk, under a digest of all that went into them.

An entry is one file: the library, followed by a checksum that the dynamic linker ignores. It appears by a rename and
is never changed, so processes share the folder without locks. A damaged entry is a miss, and is replaced.
"""

import contextlib
import functools
import hashlib
import os
import platform
import re
import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path

from ._command import EXECUTABLE

_FORMAT = "v1"
_DEFAULT_LIMIT_MB = 1024
# An entry, or what is left of an interrupted store. Nothing else in the folder is ever removed.
_OUR_FILE = re.compile(r"[0-9a-f]{64}\.so(\.\w+\.part)?")
_PROCESSOR_FACT = re.compile(r"(vendor_id|cpu family|model|model name|stepping|flags|Features|CPU \w+)\s*:")


def _folder() -> Path:
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("KILN_CACHE_DIR") or Path(caches, "kiln")) / _FORMAT


def _limit_bytes() -> float:
    text = os.environ.get("KILN_CACHE_MB") or _DEFAULT_LIMIT_MB
    try:
        return float(text) * 2**20
    except ValueError:
        raise ValueError(f"KILN_CACHE_MB must be a number, but is {text!r}") from None


@functools.cache
def _machine() -> bytes:
    """A home folder may be shared between machines, and libraries use all that their own machine has."""
    with open("/proc/cpuinfo") as processors:
        facts = sorted({line for line in processors if _PROCESSOR_FACT.match(line)})
    return repr((platform.machine(), platform.libc_ver(), facts)).encode()


@functools.lru_cache(maxsize=1)
def _compiler_digest(inode: int, modified: int) -> bytes:
    return hashlib.sha256(EXECUTABLE.read_bytes()).digest()


def key_of(parts: Iterable[bytes]) -> str:
    compiler = EXECUTABLE.stat()
    digest = hashlib.sha256(_compiler_digest(compiler.st_ino, compiler.st_mtime_ns))
    for part in (_machine(), *parts):
        digest.update(hashlib.sha256(part).digest())
    return digest.hexdigest()


def _checksum(key: str, library: bytes | memoryview) -> bytes:
    digest = hashlib.sha256(key.encode())
    digest.update(library)
    return digest.digest()


def find(key: str) -> Path | None:
    """The entry's file if it is whole. Another process may still remove it before it is opened."""
    path, checksum_size = _folder() / f"{key}.so", hashlib.sha256().digest_size
    try:
        entry = memoryview(path.read_bytes())
    except OSError:
        return None
    if _checksum(key, entry[:-checksum_size]) != entry[-checksum_size:]:
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    return path


def _shrink(limit_bytes: float) -> None:
    """Removes the entries that were used longest ago. Programs that have them open are not disturbed."""
    entries = []
    for path in _folder().glob("*"):
        with contextlib.suppress(FileNotFoundError):
            if _OUR_FILE.fullmatch(path.name):
                entries.append((path.stat(), path))
    total = 0
    for status, path in sorted(entries, key=lambda entry: entry[0].st_mtime_ns, reverse=True):
        total += status.st_size
        if total > limit_bytes:
            path.unlink(missing_ok=True)


def store(key: str, library: Path) -> None:
    """A cache that cannot be written costs only time, so that is a warning."""
    folder, limit_bytes, content = _folder(), _limit_bytes(), library.read_bytes()
    if len(content) > limit_bytes:
        return
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, part = tempfile.mkstemp(prefix=f"{key}.so.", suffix=".part", dir=folder)
        try:
            with open(descriptor, "wb") as file:
                file.writelines([content, _checksum(key, content)])
            with contextlib.suppress(FileNotFoundError):  # Another process has made room meanwhile.
                os.replace(part, folder / f"{key}.so")
        finally:
            Path(part).unlink(missing_ok=True)
        _shrink(limit_bytes)
    except OSError as error:
        warnings.warn(f"kiln cannot use its cache: {error}", stacklevel=1)


def clear_cache() -> None:
    """Removes every compiled library from the cache on disk. Functions that are loaded keep working."""
    _shrink(-1)
