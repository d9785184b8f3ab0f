"""What `trace` and `lower` give under kiln.jit: JAX's own objects, but for the steps that would lead on to XLA."""

from collections.abc import Mapping
from typing import Any

from . import private
from .compiled import Compiled
from .staged import stage_lowered

# JAX turns a function's constants into arguments, but kiln does better with tables of indices and masks that it can
# see. Larger arrays are mostly weights, which would only slow compiling and fill the cache.
_EMBEDDED_BYTES = 1 << 20


class _Stage:
    def __init__(self, jax_stage: Any, options: Mapping[str, Any]) -> None:
        self.jax_stage, self._options = jax_stage, options

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "jax_stage"), name)


class Lowered(_Stage):
    def compile(self) -> Compiled:
        """As in JAX, the result does not take the static arguments."""
        return Compiled(stage_lowered(self.jax_stage), self._options)


class Traced(_Stage):
    def lower(self) -> Lowered:
        """For the CPU, whatever the target: those are the library calls that kiln knows."""
        with private.embedding_constants(_EMBEDDED_BYTES):
            return Lowered(self.jax_stage.lower(lowering_platforms=("cpu",)), self._options)
