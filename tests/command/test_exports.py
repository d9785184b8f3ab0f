"""Graphs as the frameworks export them, against the frameworks' own results. tests/exports has their source."""

import numpy as np
from commands import CommandTest
from places import ROOT

SAMPLES = ROOT / "tests/exports/samples"


class ExportsTest(CommandTest):
    def check(self, name):
        """Gives the text of its trace."""
        graph = SAMPLES / name
        with np.load(graph.with_suffix(".npz")) as arrays:
            np.savez(self.folder / "in.npz", **{key: arrays[key] for key in arrays if key.startswith("arg")})
            wanted = [arrays[key] for key in arrays if key.startswith("out")]
        found = self.results(graph, "-i", "in.npz", "--verify", "--trace", "t.json")
        for ours, theirs in zip(found, wanted, strict=True):
            self.assertEqual((ours.dtype, ours.shape), (theirs.dtype, theirs.shape))
            np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-6)
        return (self.folder / "t.json").read_text()

    def test_jax(self):
        self.assertRegex(self.check("jax_rnn_gradient.mlir"), r"loop at make_samples.py:\d+")

    def test_tensorflow(self):
        for name in "tensorflow_scan.mlir", "tensorflow_scan_optimised.hlo":
            trace = self.check(name)
            self.assertNotIn("ops.py", trace)
            self.assertRegex(trace, r" at (recurrence|boolean_mask)\.")

    def test_a_lone_argument_from_tensorflow_has_no_name(self):
        self.write("lone.mlir", 'func.func @main(%x: tensor<f32> loc("XLA_Args")) { return }')
        self.assertIn("arg0: f32[]", self.kiln("inspect", "lone.mlir"))

    def test_torchax(self):
        self.check("torchax_cnn.mlir")

    def test_torch_mlir(self):
        self.check("torch_mlir_cnn.mlir")
