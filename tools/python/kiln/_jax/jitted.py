"""kiln.jit: finds the compiled function for a call's arguments, and has one made if there is none."""

import functools
import inspect
import sys
import threading
import types
from collections.abc import Callable, Mapping
from typing import Any, Generic, ParamSpec, TypeVar

import jax
import numpy as np

from . import private
from .ahead import Lowered, Traced
from .compiled import Compiled, flatten
from .roles import unwrap

P = ParamSpec("P")
R = TypeVar("R")

_JAX_OPTIONS = frozenset(inspect.signature(jax.jit).parameters)
_NUMBERS = frozenset({bool, int, float, complex})


def _type_of(leaf: Any) -> object:
    """All that tracing can see of a leaf. None for one that only JAX can handle or explain."""
    kind = type(leaf)
    if kind is private.ConcreteArray:
        return leaf.aval
    if kind is np.ndarray:
        return leaf.shape, leaf.dtype
    if kind in _NUMBERS:
        return kind
    if kind is private.KeyArray:
        return private.key_data(leaf).aval, leaf.dtype
    try:
        return jax.typeof(leaf)
    except TypeError:
        return None


def _is_debugging() -> bool:
    """These settings step through a function op by op, which only JAX can do."""
    config = jax.config
    return bool(config.jax_disable_jit or config.jax_debug_nans or config.jax_debug_infs)


class Jitted(Generic[P, R]):
    """A function under `kiln.jit`. `jax_jitted` is the same function under `jax.jit`."""

    def __init__(self, function: Callable[P, R], options: Mapping[str, Any]) -> None:
        plain, jit_options = unwrap(function, {name: options[name] for name in options.keys() & _JAX_OPTIONS})
        functools.update_wrapper(self, plain, updated=())
        self.jax_jitted = jax.jit(plain, **jit_options)
        self._recipe = function, options
        self._options = {name: options[name] for name in options.keys() - _JAX_OPTIONS}
        # JAX has completed each of the positions and the names from the other.
        roles = private.argument_roles(self.jax_jitted)
        self._static_positions, self._static_names = roles["static_argnums"], roles["static_argnames"]
        self._compiled: dict[object, Compiled] = {}
        self._compiling = threading.RLock()
        private.clear_with_jax(self)

    def __repr__(self) -> str:
        return f"<kiln.jit of {self.jax_jitted.__wrapped__!r}>"

    def __reduce__(self) -> str | tuple[Any, ...]:
        """By its name where it has taken its function's, which pickle could then not find."""
        name = getattr(self, "__qualname__", "")
        named = functools.reduce(
            lambda at, part: getattr(at, part, None), name.split("."), sys.modules.get(self.__module__)
        )
        return name if named is self else (Jitted, self._recipe)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def _split(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[object, object]:
        """The arguments that are traced, and the rest. As in JAX, 1, 1.0 and True are different static values."""
        positions = {position if position >= 0 else position + len(args) for position in self._static_positions}
        static = [(index, type(value), value) for index, value in enumerate(args) if index in positions]
        named = [(name, type(kwargs[name]), kwargs[name]) for name in self._static_names if name in kwargs]
        traced_args = tuple(value for index, value in enumerate(args) if index not in positions)
        traced_kwargs = {name: value for name, value in kwargs.items() if name not in self._static_names}
        return (traced_args, traced_kwargs), (*static, *named)

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> R:
        if not private.is_outside_of_traces() or _is_debugging():
            return self.jax_jitted(*args, **kwargs)  # type: ignore[no-any-return]
        has_static = self._static_positions or self._static_names
        traced, static = self._split(args, kwargs) if has_static else ((args, kwargs), ())
        leaves, tree = flatten(traced)
        key = (tree, static, private.trace_settings(), *map(_type_of, leaves))
        try:
            compiled = self._compiled.get(key)
        except TypeError:
            compiled = None  # A static argument is not hashable, which tracing will explain.
        if compiled is None:
            with self._compiling:
                lowered = self.lower(*args, **kwargs)
                compiled = self._compiled[key] = self._compiled.get(key) or lowered.compile()
        return compiled.call_flat(leaves)  # type: ignore[no-any-return]

    def trace(self, /, *args: Any, **kwargs: Any) -> Traced:
        return Traced(self.jax_jitted.trace(*args, **kwargs), self._options)

    def lower(self, /, *args: Any, **kwargs: Any) -> Lowered:
        return self.trace(*args, **kwargs).lower()

    def eval_shape(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.jax_jitted.eval_shape(*args, **kwargs)

    def clear_cache(self) -> None:
        """Forgets what was traced and loaded. The cache on disk stays."""
        self._compiled.clear()
        self.jax_jitted.clear_cache()

    cache_clear = clear_cache
