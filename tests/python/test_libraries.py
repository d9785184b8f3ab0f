"""Loading and compiling, and calls from threads and forked children."""

import copy
import os
import pickle
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import kiln
import numpy as np
from graphs import LEFT, RIGHT, binary
from harness import PackageTest

TWO_ENTRIES = binary("add").replace("@main", "@plus") + binary("subtract").replace("@main", "@minus")

# Counts for as long as it is told to.
SPIN = """
func.func @main(%steps: tensor<i64>) -> tensor<f64> {
  %zero = stablehlo.constant dense<0> : tensor<i64>
  %start = stablehlo.constant dense<0.5> : tensor<f64>
  %0:2 = stablehlo.while(%i = %zero, %x = %start) : tensor<i64>, tensor<f64>
  cond {
    %more = stablehlo.compare LT, %i, %steps : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %one = stablehlo.constant dense<1> : tensor<i64>
    %next = stablehlo.add %i, %one : tensor<i64>
    %y = stablehlo.cosine %x : tensor<f64>
    stablehlo.return %next, %y : tensor<i64>, tensor<f64>
  }
  return %0#1 : tensor<f64>
}"""


class Loading(PackageTest):
    def test_output_and_load(self):
        graph, library = self.folder / "graph.mlir", self.folder / "libgraph.so"
        graph.write_text(binary("subtract"))
        for function in kiln.compile(graph, output=library), kiln.load(str(library)), kiln.compile(str(graph)):
            self.assert_same(function(LEFT, RIGHT), LEFT - RIGHT)
        self.assertIn("graph_main", (self.folder / "graph.h").read_text())

    def test_rebuilt_at_the_same_path(self):
        path, ops = self.folder / "libop.so", {"add": np.add, "subtract": np.subtract, "multiply": np.multiply}
        functions = [kiln.compile(binary(name), output=path) for name in ops]
        for function, op in zip([*functions, kiln.load(path)], [*ops.values(), np.multiply], strict=True):
            self.assert_same(function(LEFT, RIGHT), op(LEFT, RIGHT))

    def test_closes_with_its_last_function(self):
        def is_open():
            with open("/proc/self/maps") as maps:
                return "libclosing.so" in maps.read()

        function = kiln.compile(binary("add"), output=self.folder / "libclosing.so")
        result = function(LEFT, RIGHT)
        self.assertTrue(is_open())
        del function
        self.assertFalse(is_open())
        self.assert_same(result, LEFT + RIGHT)

    def test_one_without_a_file_does_not_pickle(self):
        with self.assertRaisesRegex(pickle.PicklingError, "compile with `output`"):
            pickle.dumps(kiln.compile(binary("add"), cache=False))

    def test_pickles_and_copies(self):
        self.assert_same(pickle.loads(pickle.dumps(kiln.compile(binary("add"))))(LEFT, RIGHT), LEFT + RIGHT)
        self.assert_same(copy.deepcopy(kiln.compile(binary("add"), cache=False))(LEFT, RIGHT), LEFT + RIGHT)

    def test_several_entries(self):
        path = self.folder / "libtwo.so"
        first = kiln.compile(TWO_ENTRIES, entry=["plus", "minus"], output=path)
        self.assertEqual((first.name, list(first.library)), ("plus", ["plus", "minus"]))
        self.assert_same(kiln.Library(path)["plus"](LEFT, RIGHT), LEFT + RIGHT)
        self.assert_same(kiln.load(path, "minus")(LEFT, RIGHT), LEFT - RIGHT)
        self.assertRaisesRegex(kiln.LoadError, "no entry 'main': name one of plus, minus", kiln.load, path)

    def test_refusals(self):
        graph = self.folder / "graph.mlir"
        graph.write_text(binary("add"))
        for name in "libadd.so", "libadd.a", "add.o":
            words = ["kiln", "compile", str(graph), "-o", str(self.folder / name)]
            self.assertEqual(self.start_python(f"sys.argv = {words}; import kiln.__main__").wait(), 0)
        whole = (self.folder / "libadd.so").read_bytes()
        (self.folder / "cut.so").write_bytes(whole[:1000])
        (self.folder / "foreign.so").write_bytes(whole[:18] + bytes([243, 0]) + whole[20:])
        for name, message in [
            ("absent.so", "No such file"),
            ("graph.mlir", "invalid ELF header"),
            ("cut.so", "the file is truncated"),
            ("foreign.so", "compiled for another architecture"),
            ("libadd.a", "only a shared library"),
            ("add.o", "only a shared library"),
        ]:
            self.assertRaisesRegex(kiln.LoadError, message, kiln.load, self.folder / name)


class Compiling(PackageTest):
    def test_options(self):
        dumps = self.folder / "dumps"
        for _ in range(2):
            function = kiln.compile(binary("add", "?x3xf32"), shape={"left": (2, 3)}, dump_ir=dumps, strided=["left"])
            self.assertEqual(function.results[0].shape, (2, 3))
            self.assertTrue([path.unlink() for path in dumps.iterdir()])

    def test_errors_are_the_compilers(self):
        graph = self.folder / "graph.mlir"
        graph.write_text(binary("frobnicate"))
        self.assertRaisesRegex(kiln.CompileError, r"graph.mlir:3:\d+: error: .*frobnicate", kiln.compile, graph)
        self.assertRaisesRegex(kiln.CompileError, "no option '--colour", kiln.compile, binary("add"), colour="red")
        self.assertRaisesRegex(kiln.CompileError, "cannot read absent.mlir", kiln.compile, "absent.mlir")
        self.assertRaisesRegex(TypeError, "found int", kiln.compile, 3)
        self.assertRaisesRegex(TypeError, "kiln.jit and kiln.export take functions", kiln.compile, abs)

    def test_a_lone_size_is_a_shape(self):
        self.assertEqual(kiln.compile(binary("add", "?xf32"), shape={"left": 3, "right": 3}).results[0].shape, (3,))

    def test_jax_is_needed_only_to_trace(self):
        code = """
import unittest
assert "jax" not in sys.modules
sys.modules["jax"] = None
assert (kiln.compile(binary("add"))(LEFT, RIGHT) == LEFT + RIGHT).all()
unittest.TestCase().assertRaisesRegex(ImportError, "pip install jax", kiln.jit, abs)
"""
        self.assertEqual(self.start_python(code).wait(), 0)


class Concurrency(PackageTest):
    def test_releases_the_gil(self):
        # This thread can take the GIL before the call is over only if the call gives it up.
        spin, events = kiln.compile(SPIN), []
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)

        def work():
            for _ in range(1000):
                if events:
                    return
                spin(100_000)
            events.append("the calls ended")

        thread = threading.Thread(target=work)
        thread.start()
        events.append("this thread ran")
        thread.join()
        self.assertEqual(events, ["this thread ran"])

    def test_threads_and_fork(self):
        add = kiln.compile(binary("add", "?xf32"), threads=2)

        def is_right(seed):
            x = np.arange(seed, seed + 400_000, dtype=np.float32)
            return bool((add(x, x) == 2 * x).all())

        with ThreadPoolExecutor(4) as pool:
            self.assertTrue(all(pool.map(is_right, range(16))))
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            child = os.fork()
        if child == 0:
            try:
                os._exit(0 if is_right(1) else 1)
            finally:
                os._exit(2)
        self.assertEqual(os.waitpid(child, 0)[1], 0)
