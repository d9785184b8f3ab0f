"""Writes sums.mlir: the sum along each axis of any number of accelerometer samples."""

from pathlib import Path

import jax
import jax.numpy as jnp
from jax import Array, export


def axis_sums(samples: Array) -> Array:
    return samples.sum(axis=0)


if __name__ == "__main__":
    jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")  # Source lines without their folders.
    samples = jax.ShapeDtypeStruct(export.symbolic_shape("rows, 3"), jnp.float32)
    Path(__file__).with_name("sums.mlir").write_text(export.export(jax.jit(axis_sums))(samples).mlir_module())
