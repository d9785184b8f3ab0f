"""inspect, opt, bench, --emit and --dump-ir."""

import json
import os
import re

from commands import CommandTest
from graphs import LEFT, RIGHT, SUBTRACT, SYMBOLIC, TRUNCATE
from places import ROOT

CRF = str(ROOT / "docs/examples/crf/crf.mlir")


class LookingInside(CommandTest):
    def function(self, *words):
        (function,) = json.loads(self.kiln("inspect", "--json", *words))["functions"]
        return function

    def test_inspect_a_library(self):
        self.kiln("compile", "graph.mlir", "-olibmodel.so", "--name", "other", "--strided", "right")
        text = self.kiln("inspect", "libmodel.so")
        self.assertIn("arg0 (left): f32[2,3]\n", text)
        self.assertIn("out0: f32[2,3]\n", text)
        library = json.loads(self.kiln("inspect", "libmodel.so", "--json"))
        self.assertEqual((library["version"], library["name"], library["target"]["device"]), (1, "other", "cpu"))
        self.assertIsNone(library["explanation"])
        tensor = {"type": "f32", "shape": [2, 3]}
        self.assertEqual(
            library["functions"],
            [
                {
                    "name": "main",
                    "sizes": [],
                    "arguments": [
                        tensor | {"name": "arg0", "source_name": "left", "strided": False},
                        tensor | {"name": "arg1", "source_name": "right", "strided": True},
                    ],
                    "results": [
                        tensor
                        | {"name": "out0", "source_name": None, "bounded_axes": [], "donor": None, "view_of": None}
                    ],
                    "workspace": {"shared_bytes": 0, "per_thread_bytes": 0},
                    "uses_threads": False,
                }
            ],
        )

    def test_inspect_sizes_that_vary(self):
        self.write("graph.mlir", SYMBOLIC)
        function = self.function("graph.mlir")
        self.assertEqual(function["results"][0]["shape"], [*function["sizes"], 3])
        self.write("graph.mlir", TRUNCATE)
        self.assertEqual(self.function("graph.mlir")["results"][0]["bounded_axes"], [1])

    def test_inspect_explains_a_graph(self):
        library = json.loads(self.kiln("inspect", CRF, "--json"))
        self.assertEqual(library["functions"][0]["results"][0]["donor"], "arg0")
        self.assertIn("loop", library["explanation"])
        self.assertIn("scatter", library["explanation"])

    def test_names_are_escaped(self):
        self.write("graph.mlir", SUBTRACT.replace("left", r"a\22b\\c\C3\A9\FF"))
        self.assertEqual(self.function("graph.mlir")["arguments"][0]["source_name"], 'a"b\\c\u00e9\ufffd')

    def test_entry(self):
        self.write("graph.mlir", SUBTRACT + SUBTRACT.replace("main", "sum").replace("subtract", "add"))
        self.kiln("compile", "graph.mlir", "-olibgraph.so", "--entry", "sum")
        self.assertIn("graph_sum(", (self.folder / "graph.h").read_text())
        self.assert_results(self.results("libgraph.so", "-ia.npy", "-ib.npy"), LEFT + RIGHT)
        self.refused("run", "libgraph.so", "--entry", "main", saying="no function called 'main'")
        self.refused("run", "graph.mlir", "--entry", "absent", saying="absent")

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

    def test_bench(self):
        text = self.kiln("bench", "graph.mlir", "--seconds", "0.01", "-ia.npy")
        self.assertIn("made up values for 1 of 2 arguments", self.errors)
        median, low, high = map(float, re.match(r"median +(\S+) \w+\nspread +(\S+) to (\S+)", text).groups())
        self.assertTrue(0 < low <= median <= high, text)
        self.write("graph.mlir", SYMBOLIC)
        self.refused("bench", "graph.mlir", saying="--shape")
