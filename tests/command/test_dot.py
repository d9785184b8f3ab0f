"""--emit dot, as Graphviz draws it."""

import unittest

from commands import CommandTest
from drawing import GRAPHVIZ, Drawing
from graphs import CRF, identity
from reported import MODEL, chain

BRANCH = """
func.func @main(%which: tensor<i32>, %x: tensor<4096xf32>) -> tensor<4096xf32> {
  %0 = "stablehlo.case"(%which) ({
    %sine = stablehlo.sine %x : tensor<4096xf32>
    stablehlo.return %sine : tensor<4096xf32>
  }, {
    %root = stablehlo.sqrt %x : tensor<4096xf32>
    stablehlo.return %root : tensor<4096xf32>
  }) : (tensor<i32>) -> tensor<4096xf32>
  return %0 : tensor<4096xf32>
}"""


@unittest.skipUnless(GRAPHVIZ, "needs Graphviz")
class Dot(CommandTest):
    def draw(self, graph):
        self.write("graph.mlir", graph)
        return Drawing(self.kiln("compile", "graph.mlir", "--emit=dot", "-o-"))

    def test_kernels_and_loops_are_clusters(self):
        clusters = self.draw(MODEL).clusters
        self.assertEqual(clusters["#1 dot at model.py:6"], ["dot", "tanh"])
        self.assertEqual(clusters["#4 sqrt at model.py:7"], ["reindex", "add", "sqrt"])
        self.assertEqual(
            clusters["#3 loop at model.py:7"], ["#4 sqrt at model.py:7", "step", "carry 0", "reindex", "add", "sqrt"]
        )

    def test_edges_are_the_graphs(self):
        before = {("arg0 x", "dot"), ("arg1 w", "dot"), ("dot", "tanh"), ("arg2", "carry 0")}
        step = {("carry 0", "reindex"), ("reindex", "add"), ("tanh", "add"), ("add", "sqrt"), ("sqrt", "carry 0")}
        self.assertEqual(self.draw(MODEL).edges, before | step | {("sqrt", "out0")})

    def test_branches(self):
        drawing = self.draw(BRANCH)
        self.assertLessEqual({"sin", "sqrt", "case"}, set(drawing.clusters["#1 case at graph.mlir:3"]))
        self.assertLessEqual({("arg0", "case"), ("sin", "case"), ("sqrt", "case"), ("case", "out0")}, drawing.edges)

    def test_ops_of_merged_kernels_are_drawn_once(self):
        self.assertEqual(self.draw(chain(3, 5)).lines.count("reduce add"), 3)
        crf = self.draw(CRF.read_text())
        self.assertEqual(crf.lines.count("reduce max"), 2)

    def test_a_far_operand_is_repeated(self):
        self.assertNotRegex("\n".join(self.draw(chain(2, 20)).lines), "from #")
        self.assertRegex("\n".join(self.draw(chain(5, 20)).lines), r"reduce add\n.*\n.*\nfrom #2\n")

    def test_a_graph_that_computes_nothing(self):
        self.assertEqual(self.draw(identity("0xf32")).edges, {("arg0", "out0")})
