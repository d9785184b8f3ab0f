"""The program after some stage, as text: opt, --emit and --dump-ir."""

import os
import re

from commands import CommandTest
from graphs import CRF, LEFT, RIGHT


class Stages(CommandTest):
    def test_opt_prints_what_it_can_read(self):
        self.kiln("opt", "graph.mlir", "-o", "graph.kir")
        self.assert_results(self.results("graph.kir", "-ia.npy", "-ib.npy"), LEFT - RIGHT)
        unchanged = self.kiln("opt", CRF, "--passes", "")
        self.assertEqual(self.kiln("opt", "-", "--passes=", input=unchanged.encode()), unchanged)
        self.assertNotEqual(self.kiln("opt", CRF), unchanged)

    def test_opt_runs_the_passes_that_it_lists(self):
        names = [line.split()[0] for line in self.kiln("opt", "--list-passes").splitlines()]
        self.assertNotEqual(self.kiln("opt", CRF, "--passes", ",".join(names)), self.kiln("opt", CRF, "--passes="))

    def test_emit(self):
        for kind, word in {"ir": "f32[2,3]", "mlir": "arith.subf", "llvm": "fsub", "asm": ".text"}.items():
            with self.subTest(kind):
                self.kiln("compile", "graph.mlir", "--emit", kind, "-o", "text")
                self.assertIn(word, (self.folder / "text").read_text())
                self.assertIn(word, self.kiln("compile", "graph.mlir", "--emit", kind, "-o", "-"))

    def test_dumps_are_numbered_and_change_nothing(self):
        self.kiln("compile", CRF, "-olibcrf.so")
        plain = (self.folder / "libcrf.so").read_bytes()
        self.kiln("compile", CRF, "-olibcrf.so", "--dump-ir", "my dumps")
        self.assertEqual((self.folder / "libcrf.so").read_bytes(), plain)
        names = os.listdir(self.folder / "my dumps")
        for pattern in r"\.kir", "kernels", "memory", r"\.mlir", r"\.ll", r"\.s":
            self.assertTrue(any(re.match(rf"\d+.*{pattern}", name) for name in names), f"{pattern} in {names}")
        self.assertIn(" ms ", (self.folder / "my dumps/times.txt").read_text())
