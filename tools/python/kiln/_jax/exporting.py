"""kiln.export and kiln.truncate."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
import jax.export
import jax.numpy as jnp
import numpy as np

from .roles import unwrap

_TRUNCATE = "kiln.truncate"


def _with_symbolic_shapes(examples: Sequence[Any], shapes: Sequence[Any]) -> list[Any]:
    if isinstance(shapes, str) or len(shapes) != len(examples):
        raise ValueError(f"shapes must have None or a specification for each of {len(examples)} examples")
    # One by one, since an example without a specification may be static and no array at all.
    scope = jax.export.SymbolicScope()
    return [
        example if shape is None else jax.export.symbolic_args_specs(example, shape, scope=scope)
        for example, shape in zip(examples, shapes, strict=True)
    ]


def export_text(
    function: Callable[..., Any],
    examples: Sequence[Any],
    kwargs: Mapping[str, Any],
    shapes: Sequence[Any] | None,
    custom_calls: Sequence[str],
    jit_options: Mapping[str, Any],
) -> str:
    if shapes is not None:
        examples = _with_symbolic_shapes(examples, shapes)
    plain, options = unwrap(function, {"keep_unused": True, **jit_options})
    allowed = [jax.export.DisabledSafetyCheck.custom_call(target) for target in (_TRUNCATE, *custom_calls)]
    # Unlike lowering, exporting leaves the arrays of a closure in the graph, and checks symbolic sizes.
    exporter = jax.export.export(jax.jit(plain, **options), platforms=["cpu"], disabled_checks=allowed)
    return str(exporter(*examples, **kwargs).mlir_module())


def truncate(x: Any, size: Any, axis: int) -> Any:
    x, size = jnp.asarray(x), jnp.asarray(size)
    if not -x.ndim <= axis < x.ndim:
        raise ValueError(f"there is no axis {axis}: the array has {x.ndim}")
    if size.ndim != 0 or not jnp.issubdtype(size.dtype, jnp.integer):
        raise TypeError(f"the size must be one integer, but is {size.dtype}{list(size.shape)}")
    axis %= x.ndim
    if not isinstance(x, jax.core.Tracer) and not isinstance(size, jax.core.Tracer):
        return jax.lax.slice_in_dim(x, 0, min(max(int(size), 0), x.shape[axis]), axis=axis)
    return jax.ffi.ffi_call(_TRUNCATE, jax.ShapeDtypeStruct(x.shape, x.dtype))(x, size, axis=np.int64(axis))
