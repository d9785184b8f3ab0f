"""A graph that calls the user's C, and what KILN_POISON catches in it."""

from commands import MODES, CommandTest
from graphs import LEFT
from places import ROOT

GRAPH = """
func.func @main(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = stablehlo.custom_call @scale(%x) {backend_config = "3"} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}"""
SOURCE = """
#include "custom_call.h"

const char *scale(const KilnCustomCall *call)
{
    const float *x = call->operands[0].data;
    float *y = call->results[0].data;
    for (int i = 0; i < 6; i++)
        y[i] = (call->config[0] - '0') * x[i];
    return 0;
}
const char *refuse(const KilnCustomCall *call) { return "not today"; }
const char *idle(const KilnCustomCall *call) { return 0; }
const char *meddle(const KilnCustomCall *call) { ((float *)call->operands[0].data)[2] = -1; return 0; }
const char *overrun(const KilnCustomCall *call) { ((float *)call->results[0].data)[6] = -1; return 0; }
"""


class CustomCalls(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("graph.mlir", GRAPH)
        self.write("mine.c", SOURCE)
        self.cc("-c", "-fPIC", f"-I{ROOT}/runtime", "mine.c")
        self.cc("-shared", "mine.o", "-o", "libmine.so")

    def calling(self, symbol):
        return "graph.mlir", "-ia.npy", "--custom-call", f"scale={symbol}", "--link", "libmine.so"

    def test_an_object_becomes_part_of_the_library(self):
        self.kiln(
            "compile", "graph.mlir", "-olibx.so", "--custom-call", "scale", "--link", "mine.o", "--depfile", "x.d"
        )
        self.assertEqual((self.folder / "x.d").read_text(), "libx.so: graph.mlir mine.o\n")
        (self.folder / "mine.o").unlink()
        self.assert_results(self.results("libx.so", "-ia.npy"), 3 * LEFT)

    def test_compiled_and_interpreted(self):
        for mode in MODES:
            self.assert_results(self.results(*self.calling("scale"), *mode), 3 * LEFT)
            self.refused("run", *self.calling("refuse"), *mode, "-oout.npz", saying="not today")
            self.refused("run", *self.calling("absent"), *mode, saying="absent")

    def test_a_function_may_have_a_name_that_kiln_would_give_its_own_code(self):
        for name in "entry", "piece0":
            self.cc("-c", "-fPIC", f"-I{ROOT}/runtime", f"-Dscale={name}", "mine.c")
            words = "graph.mlir", "-ia.npy", "--custom-call", f"scale={name}", "--link", "mine.o"
            self.assert_results(self.results(*words), 3 * LEFT)

    def test_a_call_must_be_declared(self):
        self.refused("compile", "graph.mlir", "-olibx.so", "--link", "mine.o", saying="scale")
        self.assertIn("--custom-call", self.errors)

    def test_poison_exposes_misbehaviour(self):
        self.assertEqual(self.results(*self.calling("idle"))[0].tobytes(), b"\xa5" * 24)
        self.refused("run", *self.calling("meddle"), saying="changed its argument arg0")
        self.refused("run", *self.calling("overrun"), saying="wrote outside")
