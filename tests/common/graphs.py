"""Small graphs and their inputs, for the tests of the command and of the Python package."""

import numpy as np
from places import ROOT

CRF = ROOT / "docs/examples/crf/crf.mlir"


def binary(op, type="2x3xf32"):
    return f"""
func.func @main(%a: tensor<{type}> loc("left"), %b: tensor<{type}> loc("right")) -> tensor<{type}> {{
  %0 = stablehlo.{op} %a, %b : tensor<{type}>
  return %0 : tensor<{type}>
}}"""


def identity(*types):
    """A graph that returns its arguments."""
    tensors = ", ".join(f"tensor<{type}>" for type in types)
    names = ", ".join(f"%a{i}" for i in range(len(types)))
    parameters = ", ".join(f"%a{i}: tensor<{type}>" for i, type in enumerate(types))
    return f"func.func @main({parameters}) -> ({tensors}) {{\n  return {names} : {tensors}\n}}"


def constant(array):
    return f'stablehlo.constant dense<"0x{array.tobytes().hex()}">'


SUBTRACT = binary("subtract")
LEFT = np.arange(6, dtype=np.float32).reshape(2, 3) ** 2
RIGHT = np.full((2, 3), 0.5, np.float32)
LEFT.flags.writeable = RIGHT.flags.writeable = False

# Donates the state to its first result.
STEP = """
func.func @main(%s: tensor<4xf32> {tf.aliasing_output = 0 : i32} loc("state"), %x: tensor<4xf32> loc("x"))
    -> (tensor<4xf32>, tensor<4xf32>) {
  %0 = stablehlo.add %s, %x : tensor<4xf32>
  %1 = stablehlo.multiply %s, %x : tensor<4xf32>
  return %0, %1 : tensor<4xf32>, tensor<4xf32>
}"""

# Any number of rows from 2 up.
SYMBOLIC = """
func.func @main(%a: tensor<?x3xf32>, %b: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %n = stablehlo.get_dimension_size %a, dim = 0 : (tensor<?x3xf32>) -> tensor<i32>
  %two = stablehlo.constant dense<2> : tensor<i32>
  %enough = stablehlo.compare GE, %n, %two : (tensor<i32>, tensor<i32>) -> tensor<i1>
  stablehlo.custom_call @shape_assertion(%enough, %n) {error_message = "too few rows: {0}", has_side_effect = true}
      : (tensor<i1>, tensor<i32>) -> ()
  %0 = stablehlo.subtract %a, %b : tensor<?x3xf32>
  return %0 : tensor<?x3xf32>
}"""

TRUNCATE = """
func.func @main(%x: tensor<2x3xf32>, %size: tensor<i32>) -> tensor<2x3xf32> {
  %0 = stablehlo.custom_call @kiln.truncate(%x, %size) {mhlo.backend_config = {axis = 1 : i64}}
      : (tensor<2x3xf32>, tensor<i32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}"""
