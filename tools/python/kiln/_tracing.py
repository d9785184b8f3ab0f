"""The functions that trace. Each imports JAX when it is called, so that the rest of the package works without it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, overload

from ._files import write_whole
from ._library import AnyPath

if TYPE_CHECKING:
    from ._jax.jitted import Jitted

P = ParamSpec("P")
R = TypeVar("R")


@overload
def jit(function: Callable[P, R], /, **options: Any) -> Jitted[P, R]: ...
@overload
def jit(**options: Any) -> Callable[[Callable[P, R]], Jitted[P, R]]: ...
def jit(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Stands in for `jax.jit`: JAX traces the function, and kiln compiles and runs it.

    It takes the options of `jax.jit`, such as `static_argnums` and `donate_argnums`, and those of `kiln.compile`.
    Within `jax.grad`, `jax.vmap` or another `jit` the function is traced as `jax.jit` would have it.
    """
    from ._jax.jitted import Jitted

    return functools.partial(jit, **options) if function is None else Jitted(function, options)


def export(
    function: Callable[..., Any],
    /,
    *example_args: Any,
    path: AnyPath | None = None,
    kwargs: Mapping[str, Any] | None = None,
    shapes: Sequence[Any] | None = None,
    custom_calls: Sequence[str] = (),
    **jit_options: Any,
) -> str:
    """Traces a function for the CPU, and gives its graph as StableHLO text, which it also writes to `path`.

    The graph keeps the arguments' names, the Python lines, arguments that are not used, and the arrays that the
    function closes over. The examples and `kwargs` may be arrays or `jax.ShapeDtypeStruct`s, in any pytrees.
    `shapes` makes sizes symbolic: for each example, None or a specification such as "batch, ...".
    `custom_calls` names your own targets. Other keywords, such as `donate_argnums`, go to `jax.jit`.
    """
    from ._jax.exporting import export_text

    text = export_text(function, example_args, kwargs or {}, shapes, custom_calls, jit_options)
    if path is not None:
        write_whole(path, text)
    return text


def truncate(x: Any, size: Any, axis: int = 0) -> Any:
    """The first `size` entries of `x` along an axis, where `size` may be computed. It is clamped to the axis.

    While tracing, the result keeps the shape of `x`, and may only be returned or truncated again. Only kiln can
    compile such a function. Outside of tracing this is a slice.
    """
    from ._jax.exporting import truncate

    return truncate(x, size, axis)
