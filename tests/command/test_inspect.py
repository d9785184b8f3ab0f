"""What `kiln inspect` says of signatures, needs and kernels, and how it reads libraries as files."""

import json
import random
import re
import subprocess

from commands import CommandTest
from graphs import CRF, SUBTRACT, SYMBOLIC, TRUNCATE
from reported import AVX2, CHOLESKY, CUSTOM_CALL, MODEL, doubling_calls, exponential

WHILE = """
func.func @main(%x: tensor<64xf32>) -> tensor<64xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %0 = stablehlo.while(%v = %x) : tensor<64xf32> cond {
    %sum = stablehlo.reduce(%v init: %zero) applies stablehlo.add across dimensions = [0]
        : (tensor<64xf32>, tensor<f32>) -> tensor<f32>
    %more = stablehlo.compare GT, %sum, %zero : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.log %v : tensor<64xf32>
    stablehlo.return %next : tensor<64xf32>
  }
  return %0 : tensor<64xf32>
}"""


def pick(record, *keys):
    return tuple(record[key] for key in keys)


class Signatures(CommandTest):
    def function(self, *words):
        (function,) = json.loads(self.kiln("inspect", "--json", *words))["functions"]
        return function

    def test_a_library(self):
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

    def test_sizes_that_vary(self):
        self.write("graph.mlir", SYMBOLIC)
        function = self.function("graph.mlir")
        self.assertEqual(function["results"][0]["shape"], [*function["sizes"], 3])
        self.write("graph.mlir", TRUNCATE)
        self.assertEqual(self.function("graph.mlir")["results"][0]["bounded_axes"], [1])

    def test_a_graph_is_explained(self):
        library = json.loads(self.kiln("inspect", CRF, "--json"))
        self.assertEqual(library["functions"][0]["results"][0]["donor"], "arg0")
        self.assertIn("loop", library["explanation"])
        self.assertIn("scatter", library["explanation"])

    def test_names_are_escaped(self):
        self.write("graph.mlir", SUBTRACT.replace("left", r"a\22b\\c\C3\A9\FF"))
        self.assertEqual(self.function("graph.mlir")["arguments"][0]["source_name"], 'a"b\\c\u00e9\ufffd')


class Inspect(CommandTest):
    def inspect(self, *words):
        return json.loads(self.kiln("inspect", "--json", *words))

    def kernels(self, graph, *words):
        self.write("graph.mlir", graph)
        return self.inspect("graph.mlir", *words)["kernels"]

    def test_arithmetic_and_bytes(self):
        product, copy, loop, step = self.kernels(MODEL, *AVX2)
        amounts = "runs", "operations", "elementary_functions", "bytes_read", "bytes_written"
        size = 64 * 64
        self.assertEqual(pick(product, *amounts), (1, 2 * 32 * size + size, size, 2 * 64 * 32 * 4, 4 * size))
        self.assertEqual(pick(copy, *amounts), (1, 0, 0, 4 * size, 4 * size))
        self.assertEqual(pick(loop, "kind", "steps", "label"), ("loop", 50, "loop at model.py:7"))
        self.assertEqual(pick(step, *amounts), (50, 50 * 2 * size, 0, 50 * 8 * size, 50 * 4 * size))
        self.assertEqual(pick(step, "parent", "vector_lanes"), (loop["number"], 8 if AVX2 else 4))

    def test_the_table(self):
        self.write("graph.mlir", MODEL)
        rows = [re.split(" {2,}", line.strip()) for line in self.kiln("inspect", "graph.mlir", *AVX2).splitlines()]
        lanes = "8" if AVX2 else "4"
        self.assertIn(["1", "dot at model.py:6", "1", "266k", "16.4 kB", "16.4 kB", lanes, "one thread"], rows)
        self.assertIn(["3", "loop at model.py:7, 50 times", "1", "one thread"], rows)
        self.assertIn(["needs", "libc.so.6"], rows)

    def test_threading_follows_size(self):
        for shape, threading in {"64": "serial", "4000000": "parallel", "?": "parallel_if_large"}.items():
            (kernel,) = self.kernels(exponential(shape))
            self.assertEqual(kernel["threading"], threading)
        self.assertEqual(pick(kernel, "operations", "bytes_read"), ("n0", "4*n0"))

    def test_steps_that_the_data_decide(self):
        kernels = {kernel["label"].split(" at ")[0]: kernel for kernel in self.kernels(WHILE)}
        loop, step = kernels["while"], kernels["log"]
        steps = f"steps{loop['number']}"
        self.assertEqual((loop["steps"], step["runs"], step["operations"]), (steps, steps, f"64*{steps}"))

    def test_work_is_counted_through_calls(self):
        kernels = self.kernels(doubling_calls(30))
        self.assertIn("call", [kernel["kind"] for kernel in kernels])
        self.assertEqual(sum(kernel.get("operations", 0) for kernel in kernels), 4096 * 2**30)

    def test_each_processor_has_its_kernels(self):
        kernels = self.kernels(exponential(64), "--triple=x86_64-linux-gnu", "--cpu=x86-64-v2,x86-64-v4")
        self.assertCountEqual([pick(k, "cpu", "vector_lanes") for k in kernels], [("x86-64-v2", 4), ("x86-64-v4", 16)])

    def test_needs_are_those_of_the_file(self):
        self.write("graph.mlir", CHOLESKY)
        self.kiln("compile", "graph.mlir", "-olibgraph.so")
        dynamic = subprocess.check_output(["readelf", "-d", self.folder / "libgraph.so"], text=True)
        needs = re.findall(r"NEEDED.*\[(.*)\]", dynamic)
        self.assertIn("libopenblas.so.0", needs)
        for name in "libgraph.so", "graph.mlir":
            self.assertEqual(pick(self.inspect(name), "needs", "routines"), (needs, ["kiln_lapack_spotrf"]))
        self.kiln("compile", "graph.mlir", "-olibgraph.a")
        self.assertIn("libopenblas.so.0", self.inspect("libgraph.a")["needs"])

    def test_a_custom_call_needs_no_definition(self):
        (call,) = self.kernels(CUSTOM_CALL, "--custom-call=mine")
        self.assertEqual(pick(call, "kind", "operations", "bytes_read"), ("library", None, 32))

    def test_every_kind_of_file_reads_the_same(self):
        self.write("graph.mlir", MODEL)
        expected = self.inspect("graph.mlir")["functions"]
        for name in "libgraph.so", "libgraph.a", "graph.o":
            self.kiln("compile", "graph.mlir", "-o", name)
            self.assertEqual(pick(self.inspect(name), "functions", "kernels"), (expected, None))
        subprocess.run(["strip", self.folder / "libgraph.so"], check=True)
        self.assertEqual(self.inspect("libgraph.so")["functions"], expected)

    def test_a_library_for_another_machine(self):
        self.kiln("compile", "graph.mlir", "-olibgraph.so", "--triple", "aarch64-linux-gnu")
        library = self.inspect("libgraph.so")
        self.assertRegex(library["target"]["triple"], "^aarch64")
        self.assertEqual(library["functions"][0]["arguments"][1]["source_name"], "right")

    def test_files_that_are_no_libraries(self):
        self.write("other.c", "int other(void) { return 1; }")
        self.cc("-shared", "other.c", "-olibother.so")
        self.refused("inspect", "libother.so", saying="not compiled by kiln")
        self.write("libtext.so", SUBTRACT)
        self.refused("inspect", "libtext.so", saying="not a library")
        self.refused("inspect", "libabsent.so", saying="No such file")
        self.kiln("compile", "graph.mlir", "-olibgraph.so")
        self.refused("inspect", "libgraph.so", "--entry=absent", saying="no function called 'absent'; .*: main")
        (self.folder / "libcut.so").write_bytes((self.folder / "libgraph.so").read_bytes()[:5000])
        self.refused("inspect", "libcut.so", saying="truncated")

    def test_damage_is_survived(self):
        self.kiln("compile", "graph.mlir", "-olibgraph.so")
        whole, chance, statuses = (self.folder / "libgraph.so").read_bytes(), random.Random(1), set()
        for _ in range(20):
            damaged = bytearray(whole)
            for _ in range(60):
                damaged[chance.randrange(64, len(whole))] = chance.randrange(256)
            (self.folder / "libdamaged.so").write_bytes(damaged)
            process = self.start("inspect", "libdamaged.so")
            self.assertNotRegex(process.communicate()[1], b"internal error|Sanitizer|runtime error:")
            statuses.add(process.returncode)
        self.assertEqual(statuses, {0, 1})
