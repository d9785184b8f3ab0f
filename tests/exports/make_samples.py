"""usage: make_samples.py jax|tensorflow|torch

Rewrites that framework's files in samples/: each a graph as it is exported, beside inputs and the framework's results.
"""

import re
import sys
from pathlib import Path

import numpy as np

SAMPLES = Path(__file__).with_name("samples")
RANDOM = np.random.default_rng(0)


def normal(*shape):
    return RANDOM.normal(size=shape).astype(np.float32)


def save(name, text, arguments, results):
    path = SAMPLES / name
    path.write_text(re.sub(r'"/[^"]*/(site-packages|exports)/', '"', text).rstrip() + "\n")
    arrays = {f"arg{i}": array for i, array in enumerate(arguments)}
    arrays |= {f"out{i}": array for i, array in enumerate(results)}
    np.savez_compressed(path.with_suffix(".npz"), **arrays)


def from_jax():
    import jax
    import jax.numpy as jnp

    readout = normal(4)

    def loss(weights, x):
        def step(state, row):
            return jnp.tanh(state @ weights["w"] + row + weights["b"]), None

        return jnp.mean((jax.lax.scan(step, jnp.zeros(x.shape[1:]), x)[0] @ readout) ** 2)

    function = jax.jit(jax.value_and_grad(loss))
    arguments = {"w": normal(4, 4), "b": normal(4)}, normal(5, 3, 4)
    exported = jax.export.export(function)(*jax.export.symbolic_args_specs(arguments, (None, "steps, batch, _")))
    save("jax_rnn_gradient.mlir", exported.mlir_module(), *map(jax.tree.leaves, (arguments, function(*arguments))))


def from_tensorflow():
    import tensorflow as tf

    weights, calls = tf.Variable(normal(3, 3)), tf.Variable(7.0)

    @tf.function(jit_compile=True)
    def function(x):
        with tf.name_scope("recurrence"):
            states = tf.scan(lambda state, row: tf.tanh(state @ weights + row), x)
        calls.assign_add(1)
        return tf.boolean_mask(states[-1], states[-1] > 0)

    x = tf.constant(normal(4, 2, 3))
    arguments = x, weights.numpy(), calls.numpy()
    results = function(x), calls.numpy()
    graph = function.experimental_get_compiler_ir(x)
    save("tensorflow_scan.mlir", graph(stage="stablehlo"), arguments, results)
    save("tensorflow_scan_optimised.hlo", graph(stage="optimized_hlo"), arguments, results)


def from_torch():
    import torch
    from torch import nn
    from torch_mlir import fx

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.features = nn.Sequential(nn.Conv2d(2, 3, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten())
            self.classes = nn.Linear(12, 4)

        def forward(self, x):
            return self.classes(self.features(x)).softmax(1).tril()

    torch.manual_seed(0)
    model, x = Model().eval(), torch.tensor(normal(3, 2, 6, 6))
    results = [model(x).detach()]
    program = torch.export.export(model, (x[:2],), dynamic_shapes=[{0: torch.export.Dim("batch")}])
    save("torch_mlir_cnn.mlir", str(fx.export_and_import(program, output_type="stablehlo")), [x], results)

    import torchax.export

    weights, exported = torchax.export.exported_program_to_stablehlo(program)
    save("torchax_cnn.mlir", exported.mlir_module(), [*weights, x], results)


if __name__ == "__main__":
    frameworks = {"jax": from_jax, "tensorflow": from_tensorflow, "torch": from_torch}
    sys.exit(frameworks[sys.argv[1]]() if len(sys.argv) == 2 and sys.argv[1] in frameworks else __doc__)
