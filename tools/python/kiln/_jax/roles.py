"""Which arguments of a function are static and which donated, also where it has been through a `jit` already."""

from collections.abc import Callable, Mapping
from typing import Any

from . import private


def unwrap(function: Any, jit_options: Mapping[str, Any]) -> tuple[Callable[..., Any], dict[str, Any]]:
    """The plain function, and the options for `jax.jit` that keep its arguments' roles unless others are given."""
    jitted = getattr(function, "jax_jitted", function)
    roles = private.argument_roles(jitted)
    if not roles or hasattr(function, "__self__"):
        return function, dict(jit_options)
    given = {name.partition("_")[0] for name in jit_options if name in roles}
    kept = {name: value for name, value in roles.items() if name.partition("_")[0] not in given}
    return jitted.__wrapped__, kept | dict(jit_options)
