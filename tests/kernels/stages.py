"""Compiles IR text, checks the library against the evaluator, and gives the kernels after each stage."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

DTYPES = {"f32": np.float32, "f64": np.float64, "i32": np.int32, "i64": np.int64, "i8": np.int8}


def kiln(*arguments, **variables):
    done = subprocess.run(
        [os.environ["KILN"], *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | {"KILN_POISON": "1"} | variables,
        check=False,
    )
    if done.returncode:
        raise AssertionError(done.stderr)
    return done.stdout


class KernelTest(unittest.TestCase):
    def compile(self, text, *flags, sizes=({},), indices=8):
        """`sizes` has the symbols' values for each run. Integer inputs lie in [-1, indices]."""
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.graph, library = self.folder / "graph.kir", self.folder / "libgraph.so"
        self.graph.write_text("kiln-ir 1\n" + text)
        kiln("compile", self.graph, "-o", library, "--dump-ir", self.folder / "dump", *flags)
        self.function = json.loads(kiln("inspect", "--json", library))["functions"][0]
        for values in sizes:
            self.save_inputs(values, indices)
            for got, want in zip(self.run_library(library), self.results(self.graph, "--interpret"), strict=True):
                tolerance = 1e-4 if np.issubdtype(want.dtype, np.floating) else 0
                np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance * np.abs(want).max(initial=0))

    def run_library(self, library):
        results = self.results(library, "--threads", 3)
        for got, alone in zip(results, self.results(library, "--threads", 1), strict=True):
            self.assertEqual(got.tobytes(), alone.tobytes())
        return results

    def save_inputs(self, sizes, indices):
        random, inputs = np.random.default_rng(0), {}
        for argument in self.function["arguments"]:
            shape, dtype = [sizes.get(size, size) for size in argument["shape"]], DTYPES[argument["type"]]
            real = np.issubdtype(dtype, np.floating)
            inputs[argument["name"]] = np.asarray(
                random.uniform(-1, 1, shape) if real else random.integers(-1, indices + 1, shape), dtype
            )
        np.savez(self.folder / "in.npz", **inputs)

    def results(self, program, *flags, **variables):
        kiln("run", program, "-i", self.folder / "in.npz", "-o", self.folder / "out.npz", *flags, **variables)
        with np.load(self.folder / "out.npz") as archive:
            return [archive[f"out{i}"] for i in range(len(archive.files))]

    def after(self, stage):
        return sorted((self.folder / "dump").glob(f"*-{stage}.*"))[-1].read_text()

    def assert_count(self, stage, pattern, count):
        text = self.after(stage)
        self.assertEqual(len(re.findall(pattern, text, re.MULTILINE)), count, f"{pattern!r} in\n{text}")

    def assert_has(self, stage, pattern):
        self.assertRegex(self.after(stage), pattern)

    def assert_lacks(self, stage, pattern):
        self.assert_count(stage, pattern, 0)

    def explanation(self):
        return kiln("inspect", self.graph).partition("copies:")[2]
