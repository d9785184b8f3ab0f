"""Everything that kiln takes from JAX beyond its public interface. A new release of JAX can break only this file."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax._src import config, core, util
from jax._src.lib import xla_client

try:
    from jax._src.random import prng
except ImportError:
    from jax._src import prng

# False under grad, vmap, jit and the like, where even concrete arguments may meet tracers in a closure.
is_outside_of_traces: Callable[[], bool] = core.trace_state_clean
# The settings that change what a function traces to, such as jax_enable_x64.
trace_settings: Callable[[], object] = config.trace_context
ConcreteArray: type = xla_client.ArrayImpl
KeyArray: type = prng.PRNGKeyArray


def clear_with_jax(cache: object) -> None:
    """Has `jax.clear_caches` call the object's `cache_clear`, for as long as the object lives."""
    util.register_cache(cache, "kiln.jit")


def embedding_constants(up_to_bytes: int) -> contextlib.AbstractContextManager[object]:
    """Within it, JAX leaves constants of up to that size in the graph. Older releases lack the setting."""
    setting: Any = getattr(config, "embedded_constants_max_bytes", None)
    is_lower = setting is not None and 0 <= setting.value < up_to_bytes
    return setting(up_to_bytes) if is_lower else contextlib.nullcontext()


def kept_arguments(lowered: Any) -> list[int]:
    """Which of the hoisted constants and the flat arguments, counted in that order, the module still takes."""
    return sorted(lowered._lowering.compile_args["kept_var_idx"])


def hoisted_constants(lowered: Any) -> Sequence[Any]:
    return getattr(lowered._lowering, "const_args", ())


def result_types(lowered: Any) -> Sequence[Any]:
    """Unlike `out_info`, these know which results are weakly typed."""
    return list(lowered._lowering.compile_args["global_out_avals"])


def key_data(keys: Any) -> Any:
    """`jax.random.key_data` would take longer than the rest of a call."""
    return keys._base_array


def key_wrapper(key_type: Any) -> Callable[[Any], Any]:
    implementation = key_type.dtype._impl
    return lambda data: KeyArray(implementation, data)


def adopter() -> Callable[[Any, Any], Any]:
    """A function that makes a JAX array of a given type from a NumPy one, in the same memory if that is the host's.

    `jax.device_put` would take ten times as long, and lose a weak type.
    """
    placed = jax.device_put(0)
    sharding, devices, put = placed.sharding, list(placed.devices()), xla_client.batched_device_put
    return lambda aval, array: put(aval, sharding, [array], devices, False, enable_x64=True)


def argument_roles(jitted: Any) -> dict[str, Any]:
    """Which arguments of a `jax.jit` function are static and which donated, as its options. Else nothing."""
    info = getattr(jitted, "_jit_info", None)
    names = ("static_argnums", "static_argnames", "donate_argnums", "donate_argnames")
    return {name: getattr(info, name) for name in names} if info else {}
