"""Runs the command as a user would, in an empty folder whose name has a space."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
KILN = os.environ.get("KILN", str(ROOT / "build/bin/kiln"))
CLANG = os.environ.get("CLANG", "clang-22")
MODES = (), ("--interpret",)

SUBTRACT = """
func.func @main(%a: tensor<2x3xf32> loc("left"), %b: tensor<2x3xf32> loc("right")) -> tensor<2x3xf32> {
  %0 = stablehlo.subtract %a, %b : tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}"""
LEFT = np.arange(6, dtype=np.float32).reshape(2, 3) ** 2
RIGHT = np.full((2, 3), 0.5, np.float32)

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


def identity(*types):
    """A graph that returns its arguments."""
    tensors = ", ".join(f"tensor<{type}>" for type in types)
    names = ", ".join(f"%a{i}" for i in range(len(types)))
    parameters = ", ".join(f"%a{i}: tensor<{type}>" for i, type in enumerate(types))
    return f"func.func @main({parameters}) -> ({tensors}) {{\n  return {names} : {tensors}\n}}"


def constant(array):
    return f'stablehlo.constant dense<"0x{array.tobytes().hex()}">'


class CommandTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="kiln test ")))
        self.temporary = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="kiln temporary ")))
        self.environment = os.environ | {"TMPDIR": str(self.temporary), "KILN_POISON": "1"}
        self.write("graph.mlir", SUBTRACT)
        self.save("a.npy", LEFT)
        self.save("b.npy", RIGHT)

    def tearDown(self):
        self.assertEqual(list(self.temporary.iterdir()), [])

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def save(self, name, array):
        np.save(self.folder / name, array)

    def files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def start(self, *words, **options):
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen([KILN, *words], cwd=self.folder, env=self.environment, **streams | options)

    def kiln(self, *words, status=0, input=b"", **options):
        """Gives standard output, and leaves standard error in `self.errors`."""
        process = self.start(*words, **options)
        output, errors = process.communicate(input)
        self.errors = errors.decode(errors="replace")
        self.assertEqual(process.returncode, status, f"{words}: {self.errors}")
        self.assertNotRegex(self.errors, "internal error|Sanitizer|runtime error:")
        return (output or b"").decode()

    def refused(self, *words, saying, status=1, **options):
        """The command must fail with that message, and change no file."""
        before = self.files()
        self.kiln(*words, status=status, **options)
        self.assertRegex(self.errors, f"error: .*{saying}")
        self.assertEqual(self.files(), before)

    def results(self, *words, **options):
        self.kiln("run", *words, "-o", "out.npz", **options)
        with np.load(self.folder / "out.npz") as archive:
            return [archive[f"out{i}"] for i in range(len(archive))]

    def assert_results(self, found, *expected):
        for ours, theirs in zip(found, expected, strict=True):
            np.testing.assert_array_equal(ours, theirs, strict=True)

    def output_of(self, *words, **options):
        """Runs another program, which must succeed."""
        done = subprocess.run(words, cwd=self.folder, stdout=subprocess.PIPE, text=True, check=False, **options)
        self.assertEqual(done.returncode, 0, f"{words}: {done.stdout}")
        return done.stdout

    def cc(self, *words):
        subprocess.run(["cc", *words], cwd=self.folder, check=True)
