"""kiln run --verify. Faults within the compiler are planted in tests/crosscheck."""

import numpy as np
from commands import CommandTest
from graphs import LEFT, RIGHT, SYMBOLIC, TRUNCATE
from places import ROOT

AGREES = "the compiled code agrees with the evaluator"

DOT = """
func.func @main(%a: tensor<16x4096xT>, %b: tensor<4096x16xT>) -> tensor<16x16xT> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
      : (tensor<16x4096xT>, tensor<4096x16xT>) -> tensor<16x16xT>
  return %0 : tensor<16x16xT>
}"""

MULTIPLY_ADD = """
func.func @main(%a: tensor<4xf32>, %b: tensor<4xf32>, %c: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xi1>) {
  %0 = stablehlo.multiply %a, %b : tensor<4xf32>
  %1 = stablehlo.add %0, %c : tensor<4xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<4xf32>
  %2 = stablehlo.compare LT, %1, %zero : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  return %1, %2 : tensor<4xf32>, tensor<4xi1>
}"""

CHAOS = """
func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %r:2 = stablehlo.while(%i = %zero, %h = %x) : tensor<i32>, tensor<8xf32>
  cond {
    %n = stablehlo.constant dense<200> : tensor<i32>
    %go = stablehlo.compare LT, %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %one = stablehlo.constant dense<1> : tensor<i32>
    %next = stablehlo.add %i, %one : tensor<i32>
    %gain = stablehlo.constant dense<9.1> : tensor<8xf32>
    %wide = stablehlo.multiply %h, %gain : tensor<8xf32>
    %y = stablehlo.sine %wide : tensor<8xf32>
    stablehlo.return %next, %y : tensor<i32>, tensor<8xf32>
  }
  return %r#1 : tensor<8xf32>
}"""

COUNTING_CALL = """
func.func @main(%a: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = stablehlo.custom_call @count(%a) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}"""
COUNTER = """
#include "runtime/custom_call.h"
const char *count(const KilnCustomCall *call)
{
    static int calls;
    float *result = call->results[0].data;
    for (int i = 0; i < 6; i++)
        result[i] = i == 5 ? ++calls : 0;
    return 0;
}"""


class VerifyTest(CommandTest):
    def verify(self, graph, *inputs):
        np.savez(self.folder / "in.npz", *inputs)
        results = self.results("-", "-i", "in.npz", "--verify", input=graph.encode())
        self.assertIn(AGREES, self.errors)
        return results

    def test_results_come_out_as_usual(self):
        self.assert_results(self.verify(SYMBOLIC, LEFT, RIGHT), LEFT - RIGHT)
        self.assert_results(self.verify(TRUNCATE, LEFT, np.int32(2)), LEFT[:, :2])

    def test_nans_and_infinities_agree(self):
        special = np.array([[np.nan, np.inf, -np.inf], [-np.nan, 0, np.inf]], np.float32)
        self.verify(SYMBOLIC, special, special[::-1])

    def test_regrouped_sums_agree_where_they_cancel(self):
        random = np.random.default_rng(0)
        a, b = random.normal(size=(16, 2048)), random.normal(size=(2048, 16))
        for type, dtype in ("f16", np.float16), ("f32", np.float32), ("f64", np.float64):
            self.verify(DOT.replace("T", type), np.hstack([a, -a]).astype(dtype), np.vstack([b, b]).astype(dtype))
            self.assertIn("to within", self.errors)

    def test_a_fused_product_may_tip_a_comparison(self):
        ones = np.ones(4, np.float32)
        self.verify(MULTIPLY_ADD, ones + 2**-13, ones - 2**-13, -ones)

    def test_chaos_is_no_mismatch_but_is_pointed_out(self):
        self.verify(CHAOS, np.linspace(0.1, 0.9, 8, dtype=np.float32))
        self.assertRegex(self.errors, r"out0 depends so much on rounding that \d of its 8 elements cannot be verified")

    def test_a_custom_call_that_keeps_state_is_named(self):
        self.write("count.mlir", COUNTING_CALL)
        self.write("count.c", COUNTER)
        self.cc("-shared", "-fPIC", f"-I{ROOT}", "count.c", "-o", "libcount.so")
        words = "run", "count.mlir", "-i", "a.npy", "-o", "out.npz", "--custom-call", "count", "--link", "libcount.so"
        self.refused(*words, "--verify", saying=r"out0\[1,2\] is 1, but the evaluator gives 2: off by 1, .*1 of 6")
        self.assertIn("a custom call's results do not depend on its operands alone", self.errors)

    def test_it_needs_a_graph_to_compile(self):
        self.refused("run", "libgraph.so", "--verify", saying="is a library", status=2)
        self.refused("run", "graph.mlir", "--verify", "--interpret", saying="only one", status=2)
