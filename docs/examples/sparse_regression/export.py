"""Writes step.mlir: one step of gradient descent on a logistic regression with sparse features."""

from pathlib import Path

import jax
import jax.numpy as jnp
from generate import BATCH, FEATURES, RATE, ROW_LENGTH
from jax import Array, export


def loss(weights: Array, bias: Array, indices: Array, values: Array, labels: Array) -> Array:
    logits = (weights[indices] * values).sum(axis=1) + bias
    return jnp.mean(jax.nn.softplus(logits) - labels * logits)


def train_step(weights: Array, bias: Array, indices: Array, values: Array, labels: Array) -> tuple[Array, Array, Array]:
    value, (weights_slope, bias_slope) = jax.value_and_grad(loss, (0, 1))(weights, bias, indices, values, labels)
    return weights - RATE * weights_slope, bias - RATE * bias_slope, value


if __name__ == "__main__":
    jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")  # Source lines without their folders.
    exported = export.export(jax.jit(train_step, donate_argnums=(0, 1)))(
        jax.ShapeDtypeStruct((FEATURES,), jnp.float32),
        jax.ShapeDtypeStruct((), jnp.float32),
        jax.ShapeDtypeStruct((BATCH, ROW_LENGTH), jnp.int32),
        jax.ShapeDtypeStruct((BATCH, ROW_LENGTH), jnp.float32),
        jax.ShapeDtypeStruct((BATCH,), jnp.float32),
    )
    Path(__file__).with_name("step.mlir").write_text(exported.mlir_module())
