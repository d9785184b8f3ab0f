"""kiln.compile."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from ._build import build
from ._library import AnyPath, Function

if TYPE_CHECKING:
    from ._jax.ahead import Lowered, Traced
    from ._jax.compiled import Compiled


@overload
def compile(graph: Lowered | Traced, /, **options: Any) -> Compiled: ...
@overload
def compile(graph: AnyPath | bytes, /, **options: Any) -> Function: ...  # type: ignore[overload-overlap]
@overload
def compile(graph: object, /, **options: Any) -> Compiled: ...
def compile(graph: object, /, **options: Any) -> Function | Compiled:
    """Compiles a graph and loads it. The graph is its text, its path, or JAX's `Lowered` or `Exported`.

    Text or a path gives a `Function`. JAX's objects give a callable that takes and returns what the original did.

    `output` keeps the library and its header at that path, and `cache=False` bypasses the cache on disk. `threads`
    and `views` are those of `load`. Any other keyword is an option of the command: `cpu="x86-64-v3"`,
    `entry=["encode", "decode"]`, `shape={"x": (32, 64)}`, `dump_ir="dumps"`.
    """
    if isinstance(graph, bytes):
        return build(graph, **options)
    # Every graph has a brace, and few paths do.
    if isinstance(graph, str) and ("{" in graph or "\n" in graph) and not os.path.isfile(graph):
        return build(graph.encode(), **options)
    if isinstance(graph, str | os.PathLike):
        return build(Path(graph), **options)
    if "jax" in sys.modules:
        from ._jax.compiled import Compiled
        from ._jax.staged import stage

        if staged := stage(getattr(graph, "jax_stage", graph)):
            return Compiled(staged, options)
    found = type(graph).__name__ + ("; kiln.jit and kiln.export take functions" if callable(graph) else "")
    raise TypeError(f"expected a graph's text or path, or JAX's Lowered or Exported, found {found}")
