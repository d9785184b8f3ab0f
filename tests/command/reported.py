"""Graphs whose kernels are plain to see, for the tests of inspect, --emit dot and --emit html."""

import os

MODEL_SOURCE = """\
import jax
import jax.numpy as jnp


def model(x, w, state):
    hidden = jnp.tanh(x @ w)
    state = jax.lax.fori_loop(0, 50, lambda _, s: jnp.sqrt(s[::-1, ::-1] + hidden), state)
    return state
"""

# A product with its tanh, and then a loop that reads it.
MODEL = """
func.func @main(%x: tensor<64x32xf32> loc("x"), %w: tensor<32x64xf32> loc("w"), %state: tensor<64x64xf32>)
    -> tensor<64x64xf32> {
  %product = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
      : (tensor<64x32xf32>, tensor<32x64xf32>) -> tensor<64x64xf32> loc("model.py":6:22)
  %hidden = stablehlo.tanh %product : tensor<64x64xf32> loc("model.py":6:13)
  %unused = stablehlo.cosine %product : tensor<64x64xf32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %steps = stablehlo.constant dense<50> : tensor<i32>
  %last:2 = stablehlo.while(%i = %zero, %s = %state) : tensor<i32>, tensor<64x64xf32> cond {
    %more = stablehlo.compare LT, %i, %steps : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %turned = stablehlo.reverse %s, dims = [0, 1] : tensor<64x64xf32> loc("model.py":7:70)
    %sum = stablehlo.add %turned, %hidden : tensor<64x64xf32> loc("model.py":7:59)
    %root = stablehlo.sqrt %sum : tensor<64x64xf32> loc("model.py":7:50)
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next, %root : tensor<i32>, tensor<64x64xf32>
  } loc("model.py":7:12)
  return %last#1 : tensor<64x64xf32>
}"""


def exponential(shape):
    return f"""
func.func @main(%x: tensor<{shape}xf32>) -> tensor<{shape}xf32> {{
  %0 = stablehlo.exponential %x : tensor<{shape}xf32>
  return %0 : tensor<{shape}xf32>
}}"""


CHOLESKY = """
func.func @main(%x: tensor<512x512xf32>) -> tensor<512x512xf32> {
  %0 = stablehlo.cholesky %x, lower = true : tensor<512x512xf32>
  return %0 : tensor<512x512xf32>
}"""

CUSTOM_CALL = """
func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = stablehlo.custom_call @mine(%x) : (tensor<8xf32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}"""


def chain(layers, ops_in_layer):
    """Each layer sums what it has computed, so it is a kernel or two, and the last needs the first."""
    tensor, lines, last = "tensor<256xf32>", ["  %zero = stablehlo.constant dense<0.0> : tensor<f32>"], "%x"
    for layer in range(layers):
        for i in range(ops_in_layer - 3):
            op = ("add", "multiply", "maximum", "subtract")[i % 4]
            lines.append(f"  %v{layer}_{i} = stablehlo.{op} {last}, %x : {tensor}")
            last = f"%v{layer}_{i}"
        lines += [
            f"  %s{layer} = stablehlo.reduce({last} init: %zero) applies stablehlo.add across dimensions = [0]"
            f" : ({tensor}, tensor<f32>) -> tensor<f32>",
            f"  %b{layer} = stablehlo.broadcast_in_dim %s{layer}, dims = [] : (tensor<f32>) -> {tensor}",
            f"  %d{layer} = stablehlo.divide {last}, %b{layer} : {tensor}",
        ]
        last = f"%d{layer}"
    lines += [f"  %end = stablehlo.minimum {last}, %b0 : {tensor}", f"  return %end : {tensor}"]
    return "\n".join([f"func.func @main(%x: {tensor}) -> {tensor} {{", *lines, "}"])


# Every x86-64 machine can compile for this one, whose vectors hold eight floats.
AVX2 = ("--cpu", "x86-64-v3") if os.uname().machine == "x86_64" else ()


def doubling_calls(depth):
    """Too many calls to inline: each function calls the one before it twice."""
    tensor = "tensor<4096xf32>"

    def function(name, first, second):
        body = f"  %0 = {first}\n  %1 = {second}\n  return %1 : {tensor}"
        return f"func.func @{name}(%x: {tensor}) -> {tensor} {{\n{body}\n}}\n"

    text = function("f0", f"stablehlo.sqrt %x : {tensor}", f"stablehlo.reverse %0, dims = [0] : {tensor}")
    for i in range(1, depth + 1):
        calls = (f"func.call @f{i - 1}({value}) : ({tensor}) -> {tensor}" for value in ("%x", "%0"))
        text += function("main" if i == depth else f"f{i}", *calls)
    return text
