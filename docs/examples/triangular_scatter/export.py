"""Writes unpack.mlir: any number of packed rows, unfolded into lower-triangular matrices."""

from pathlib import Path

import jax
import jax.numpy as jnp
from generate import ORDER
from jax import Array, export


def unpack(packed: Array) -> Array:
    rows, columns = jnp.tril_indices(ORDER)
    return jnp.zeros((packed.shape[0], ORDER, ORDER), packed.dtype).at[:, rows, columns].set(packed)


if __name__ == "__main__":
    jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")  # Source lines without their folders.
    packed = jax.ShapeDtypeStruct((*export.symbolic_shape("batch"), ORDER * (ORDER + 1) // 2), jnp.float32)
    Path(__file__).with_name("unpack.mlir").write_text(export.export(jax.jit(unpack))(packed).mlir_module())
