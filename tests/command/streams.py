"""What the tests of kiln stream share: libraries that are compiled once, and ways to write records."""

import runpy
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from commands import CommandTest
from graphs import identity
from places import KILN, ROOT

wire = SimpleNamespace(**runpy.run_path(str(ROOT / "docs/examples/sparse_regression/tfrecord.py")))
LIBRARIES = tempfile.TemporaryDirectory()

# Gives the new total, which takes over the old one's memory, and the batch's own sum. Doubling makes order matter.
ACCUMULATE = """
func.func @main(%total: tensor<2xi32> {tf.aliasing_output = 0 : i32} loc("total"), %x: tensor<ROWSx2xi32> loc("x"))
    -> (tensor<2xi32>, tensor<2xi32>) {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
      : (tensor<ROWSx2xi32>, tensor<i32>) -> tensor<2xi32>
  %twice = stablehlo.add %total, %total : tensor<2xi32>
  %new = stablehlo.add %twice, %sum : tensor<2xi32>
  return %new, %sum : tensor<2xi32>, tensor<2xi32>
}"""


@cache
def library(graph, *options):
    path = Path(tempfile.mkdtemp(dir=LIBRARIES.name)) / "libstep.so"
    subprocess.run([KILN, "compile", "-", "-o", path, *options], input=graph, text=True, check=True)
    return path


def echo(*types):
    """Stacks the very batches that it is fed."""
    return library(identity(*types))


def accumulator(rows, *options):
    return library(ACCUMULATE.replace("ROWS", str(rows)), *options)


def accumulate(batches, total=(0, 0)):
    sums = np.array([batch.sum(axis=0) for batch in batches], np.int32).reshape(-1, 2)
    total = np.array(total, np.int32)
    for each in sums:
        total = 2 * total + each
    return total, sums


def table(rows, width=2):
    return np.arange(rows * width, dtype=np.int32).reshape(rows, width) * 37 % 1001


def records(rows):
    return b"".join(wire.record(wire.example(x=wire.int64_list(row))) for row in rows.tolist())


class StreamTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.save("zero.npy", np.zeros(2, np.int32))

    def put(self, name, contents):
        (self.folder / name).write_bytes(contents)

    def load(self, name):
        with np.load(self.folder / name) as archive:
            return list(archive.values())

    def stream(self, step, line, **options):
        self.kiln("stream", step, *line.split(), "-o", "out.npz", **options)
        return self.load("out.npz")

    def stream_refused(self, step, line, saying, **options):
        self.refused("stream", step, *line.split(), "-o", "refused.npz", saying=saying, **options)
