"""Several functions in one library, with one copy of their weights."""

import json
import platform
import unittest

import numpy as np
from commands import CommandTest
from graphs import LEFT, RIGHT, SUBTRACT, constant

SIZE = 128
WEIGHTS = np.random.default_rng(1).integers(-3, 4, (SIZE, SIZE)).astype(np.float32)
MATRIX = f"tensor<{SIZE}x{SIZE}xf32>"

CLIENT = """
#include "model.h"

static float x[40][128], y[40][128], z[128];

int main(void)
{
    x[0][2] = x[39][2] = 1;
    if (model_many(*x, *y, 0) != KILN_OK || model_one(*x, z, 0) != KILN_OK)
        return 1;
    if (model_describe(KILN_ABI_VERSION)->function_count != 2)
        return 2;
    return y[39][5] == EXPECTED && z[5] == EXPECTED ? 0 : 3;
}
"""


def product(name, rows, axis=0, weights=WEIGHTS):
    """Multiplies by the weights, or with axis 1 by their transposition. Like JAX, it repeats the constant."""
    matrix = f"tensor<{weights.shape[0]}x{weights.shape[1]}xf32>"
    x, y = (f"tensor<{rows}x{weights.shape[side]}xf32>" for side in (axis, 1 - axis))
    return f"""
func.func @{name}(%x: {x}) -> {y} {{
  %w = {constant(weights)} : {matrix}
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [{axis}] : ({x}, {matrix}) -> {y}
  return %y : {y}
}}"""


ROW = f"""
func.func @row(%i: tensor<i32>) -> tensor<1x{SIZE}xf32> {{
  %w = {constant(WEIGHTS)} : {MATRIX}
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %y = stablehlo.dynamic_slice %w, %i, %zero, sizes = [1, {SIZE}]
      : ({MATRIX}, tensor<i32>, tensor<i32>) -> tensor<1x{SIZE}xf32>
  return %y : tensor<1x{SIZE}xf32>
}}"""


class Entries(CommandTest):
    def compile(self, graph, *entries, output="libmodel.so", flags=()):
        self.write("model.mlir", graph)
        self.kiln("compile", "model.mlir", "-o", output, *flags, *(f"--entry={entry}" for entry in entries))

    def assert_one_copy(self, weights):
        sections = self.output_of("size", "-A", "libmodel.so")
        (constants,) = (int(line.split()[1]) for line in sections.splitlines() if line.startswith(".rodata "))
        self.assertEqual(constants // weights.nbytes, 1)

    def assert_multiplies(self, entry, rows, matrix):
        x = np.random.default_rng(rows).integers(-3, 4, (rows, len(matrix))).astype(matrix.dtype)
        self.save("x.npy", x)
        self.assert_results(self.results("libmodel.so", "--entry", entry, "-ix.npy"), x @ matrix)

    def test_products_with_different_tiles_share_their_weights(self):
        ragged = np.ascontiguousarray(WEIGHTS[:101, :99])
        for weights, axis in (WEIGHTS, 0), (WEIGHTS[:96], 1), (WEIGHTS[:, :96], 1), (ragged, 0), (ragged, 1):
            with self.subTest(shape=weights.shape, axis=axis):
                rows = {"one": 1, "many": 40, "any": "?"}
                self.compile("".join(product(*entry, axis, weights) for entry in rows.items()), *rows)
                self.assert_one_copy(weights)
                for entry, count in (rows | {"any": 7}).items():
                    self.assert_multiplies(entry, count, weights.T if axis else weights)

    def test_a_weight_that_is_also_transposed_or_looked_up_is_shared(self):
        graph = product("forward", 40) + product("backward", 40, axis=1) + ROW
        self.compile(graph, "forward", "backward")
        self.assert_one_copy(WEIGHTS)
        self.assert_multiplies("forward", 40, WEIGHTS)
        self.assert_multiplies("backward", 40, WEIGHTS.T)

        self.compile(graph, "backward", "row")
        self.assert_one_copy(WEIGHTS)
        self.assert_multiplies("backward", 40, WEIGHTS.T)
        self.save("i.npy", np.int32(9))
        self.assert_results(self.results("libmodel.so", "--entry=row", "-ii.npy"), WEIGHTS[9:10])

    def test_narrow_weights_stay_narrow(self):
        weights = WEIGHTS.astype(np.float16)
        graph = product("one", 1, weights=weights) + product("many", 40, weights=weights)
        self.compile(graph.replace("f32", "f16"), "one", "many")
        self.assert_one_copy(weights)
        self.assert_multiplies("many", 40, weights)

    @unittest.skipUnless(platform.machine() == "x86_64", "it names x86 processors")
    def test_several_functions_for_several_processors(self):
        self.compile(product("one", 1) + product("many", 40), "one", "many", flags=["--cpu=x86-64,x86-64-v3,x86-64-v4"])
        self.assert_one_copy(WEIGHTS)
        self.assert_multiplies("one", 1, WEIGHTS)
        self.assert_multiplies("many", 40, WEIGHTS)

    def test_the_header_declares_every_function(self):
        self.compile(product("one", 1) + product("many", 40), "one", "many", output="libmodel.a")
        self.write("client.c", CLIENT)
        self.cc("client.c", f"-DEXPECTED={WEIGHTS[2, 5]}", "libmodel.a", "-lm", "-o", "client")
        self.output_of("./client")

    def test_commands_choose_a_function(self):
        self.compile(product("one", 1) + product("many", 40) + product("unused", 2), "many", "one")
        for operand in ("libmodel.so",), ("model.mlir", "--entry=many", "--entry=one"):
            functions = json.loads(self.kiln("inspect", *operand, "--json"))["functions"]
            self.assertEqual(
                [(function["name"], function["results"][0]["shape"]) for function in functions],
                [("many", [40, SIZE]), ("one", [1, SIZE])],
            )
        self.assertNotIn("function many", self.kiln("inspect", "libmodel.so", "--entry=one"))
        self.assertIn("median", self.kiln("bench", "libmodel.so", "--entry=one", "--seconds=0.01"))
        self.refused("run", "libmodel.so", saying="no function called 'main'; choose one with --entry: many, one")
        self.refused("bench", "libmodel.so", "--entry=unused", saying="no function called 'unused'")

    def test_a_shape_may_name_its_function(self):
        self.write("model.mlir", product("f", "?") + product("g", "?"))
        both = "inspect", "model.mlir", "--entry=f", "--entry=g", "--json"
        for shape, sizes in ("g:arg0=3x128", [1, 0]), ("arg0=3x128", [0, 0]):
            functions = json.loads(self.kiln(*both, "--shape", shape))["functions"]
            self.assertEqual([len(function["sizes"]) for function in functions], sizes)
        self.refused(*both, "--shape=h:arg0=3x128", saying="h:arg0")

    def test_entries_that_cannot_be_compiled(self):
        self.write("model.mlir", product("f", 1) + product("f_call", 2))
        start = "compile", "model.mlir", "-olibmodel.so", "--entry=f"
        self.refused(*start, "--entry=absent", saying="no function @absent")
        self.refused(*start, "--entry=f", saying="given twice", status=2)
        self.refused(*start, "--entry=f_call", saying="needs the C name model_f_call")


class OneEntry(CommandTest):
    def test_it_need_not_be_main(self):
        self.write("graph.mlir", SUBTRACT + SUBTRACT.replace("main", "sum").replace("subtract", "add"))
        self.kiln("compile", "graph.mlir", "-olibgraph.so", "--entry", "sum")
        self.assertIn("graph_sum(", (self.folder / "graph.h").read_text())
        self.assert_results(self.results("libgraph.so", "-ia.npy", "-ib.npy"), LEFT + RIGHT)
        self.refused("run", "libgraph.so", "--entry", "main", saying="no function called 'main'")
        self.refused("run", "graph.mlir", "--entry", "absent", saying="absent")
