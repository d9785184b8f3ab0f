"""From a graph to a loaded function, through the cache where that is possible."""

import contextlib
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import _cache
from ._command import option_words, run_compiler
from ._errors import CompileError, LoadError
from ._library import AnyPath, Function, Library

# These write files of their own, which a hit would not.
_UNCACHED_OPTIONS = ("dump_ir", "depfile")
# JAX's hoisted constants are supplied by the caller of `build`, so the note about them would mislead.
_HOISTED_CONSTANTS = "for arrays that the function closes over"


def _read(path: AnyPath) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise CompileError(f"cannot read {path}: {error.strerror}") from error


def _linked_files(link: Any) -> Iterator[bytes]:
    """A library remembers where a shared one lies, so the place counts as well as the content."""
    for path in link if isinstance(link, list | tuple) else [link] if link else []:
        yield bytes(Path(path).absolute())
        yield _read(path)


def build(
    graph: Path | bytes,
    essence: bytes | None = None,
    /,
    *,
    output: AnyPath | None = None,
    cache: bool = True,
    threads: int | None = None,
    views: bool = False,
    **options: Any,
) -> Function:
    """Gives the first entry. `essence`, if given, stands for the graph in the cache: its text without locations."""
    words = option_words(options)

    def open_library(path: Path) -> Function:
        return next(iter(Library(path, threads=threads, views=views).values()))

    def open_cached(key: str) -> Function | None:
        with contextlib.suppress(LoadError):
            return open_library(path) if (path := _cache.find(key)) else None
        return None

    def current_key() -> str:
        text = essence or (_read(graph) if isinstance(graph, Path) else graph)
        return _cache.key_of([text, repr(words).encode(), *_linked_files(options.get("link"))])

    def compile_to(path: Path) -> None:
        notes = run_compiler(graph, path, words).splitlines()
        if notes := [line for line in notes if not (essence and _HOISTED_CONSTANTS in line)]:
            warnings.warn("\n".join(notes), stacklevel=4)

    if output is not None:
        compile_to(Path(output))
        return open_library(Path(output))
    key = current_key() if cache and not any(options.get(name) for name in _UNCACHED_OPTIONS) else None
    if key and (function := open_cached(key)):
        return function
    with tempfile.TemporaryDirectory(prefix="kiln-") as folder:
        library = Path(folder, "libgraph.so")
        compile_to(library)
        # A file that changed while it was compiled would put the wrong code under the key.
        if key and key == current_key():
            _cache.store(key, library)
        return (key and open_cached(key)) or open_library(library)
