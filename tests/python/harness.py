"""Graphs for the tests of the Python package, and a folder and a cache of its own for each test."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
# A sanitised extension needs the sanitiser loaded into Python, but the command brings its own.
PRELOAD = os.environ.pop("LD_PRELOAD", "")


def binary(op, type="2x3xf32"):
    return f"""
    func.func @main(%a: tensor<{type}> loc("left"), %b: tensor<{type}> loc("right")) -> tensor<{type}> {{
      %0 = stablehlo.{op} %a, %b : tensor<{type}>
      return %0 : tensor<{type}>
    }}"""


def identity(*types):
    tensors = ", ".join(f"tensor<{type}>" for type in types)
    names = ", ".join(f"%a{i}" for i in range(len(types)))
    parameters = ", ".join(f"%a{i}: tensor<{type}>" for i, type in enumerate(types))
    return f"func.func @main({parameters}) -> ({tensors}) {{\n  return {names} : {tensors}\n}}"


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

TRUNCATE = """
func.func @main(%x: tensor<2x3xf32>, %size: tensor<i32>) -> tensor<2x3xf32> {
  %0 = stablehlo.custom_call @kiln.truncate(%x, %size) {mhlo.backend_config = {axis = 1 : i64}}
      : (tensor<2x3xf32>, tensor<i32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}"""


class Exporter:
    """An array that speaks only DLPack."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


class VersionedExporter(Exporter):
    def __dlpack__(self, **keywords):
        return self.array.__dlpack__(**keywords)


class PackageTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        shared_cache = cls.enterClassContext(tempfile.TemporaryDirectory())
        cls.enterClassContext(mock.patch.dict(os.environ, KILN_CACHE_DIR=shared_cache))

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="kiln test ")))

    def assert_same(self, found, expected):
        self.assertIsInstance(found, np.ndarray)
        np.testing.assert_array_equal(found, expected, strict=True)

    def start_python(self, code, **environment):
        environment = os.environ | {"LD_PRELOAD": PRELOAD} | environment
        command = [sys.executable, "-B", "-c", f"from harness import *\nimport kiln\n{code}"]
        return subprocess.Popen(command, cwd=Path(__file__).parent, env=environment)
