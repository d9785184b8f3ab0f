"""inspect, --emit dot and --emit html for a GPU, which none of them needs."""

import json
import unittest

from browser import CHROMIUM, Browser
from commands import CommandTest
from drawing import GRAPHVIZ, Drawing
from reported import CHOLESKY, CUSTOM_CALL, MODEL, exponential
from toolkit import need_toolkit

CUDA = "--target=cuda", "--disable-pass=ptxas"

# Each row is a block's, which runs the sum and the division in one launch.
ROWS = """
func.func @main(%x: tensor<512x1024xf32>) -> tensor<512x1024xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %root = stablehlo.sqrt %x : tensor<512x1024xf32>
  %sum = stablehlo.reduce(%root init: %zero) applies stablehlo.add across dimensions = [1]
      : (tensor<512x1024xf32>, tensor<f32>) -> tensor<512xf32>
  %wide = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<512xf32>) -> tensor<512x1024xf32>
  %0 = stablehlo.divide %x, %wide : tensor<512x1024xf32>
  return %0 : tensor<512x1024xf32>
}"""


class CudaReports(CommandTest):
    def setUp(self):
        need_toolkit()
        super().setUp()

    def inspect(self, graph, *words):
        self.write("graph.mlir", graph)
        return json.loads(self.kiln("inspect", "graph.mlir", "--json", *CUDA, *words))

    def test_a_launch_has_the_blocks_and_threads_of_its_ptx(self):
        launch, total, division = self.inspect(ROWS)["kernels"]
        self.assertEqual((launch["kind"], launch["threading"]), ("launch", "gpu"))
        self.assertEqual((total["parent"], total["threading"], total["runs"]), (1, "in_launch", launch["blocks"]))
        self.assertEqual((total["operations"], division["bytes_written"]), (2 * 512 * 1024, 4 * 512 * 1024))
        ptx = self.kiln("compile", "graph.mlir", *CUDA, "--emit=ptx", "-o-")
        self.assertRegex(ptx, rf"(?s)\.entry kernel1\(.*ntid {launch['block_threads']}\b")
        self.assertNotIn(".loc\t", ptx)

    def test_needs(self):
        plain = self.inspect(exponential(4096), "--gpu-arch=sm_90")
        self.assertEqual((plain["target"]["gpu_arch"], plain["calls_on_host"]), ("sm_90", False))
        self.assertEqual([name for name in plain["needs"] if "cu" in name], ["libcuda.so.1"])
        product = self.inspect(MODEL.replace("64", "2048").replace("x32x", "x512x").replace("<32x", "<512x"))
        self.assertEqual([name for name in product["needs"] if "cu" in name], ["libcuda.so.1", "libcublas.so"])
        self.assertEqual(product["kernels"][0]["threading"], "cublas")

    def test_a_copy_that_became_a_swap_is_not_counted(self):
        *_, step, copy = self.inspect(MODEL.replace("64", "2048"))["kernels"]
        self.assertEqual((step["runs"], step["threading"]), (50, "gpu"))
        self.assertEqual((copy["runs"], copy["bytes_written"], copy["threading"]), (0, 0, "none"))

    def test_work_on_the_host_is_stated(self):
        self.assertTrue(self.inspect(CUSTOM_CALL, "--custom-call=mine")["calls_on_host"])
        self.write("graph.mlir", CHOLESKY)
        self.assertRegex(self.kiln("inspect", "graph.mlir", *CUDA), "kiln_lapack_spotrf at .* on the host\n")
        self.kiln("compile", "graph.mlir", *CUDA, "-olibgraph.so")
        self.assertIn("LAPACK calls, FFTs and custom calls run on the host", self.kiln("inspect", "libgraph.so"))

    @unittest.skipUnless(GRAPHVIZ, "needs Graphviz")
    def test_launches_are_clusters(self):
        self.write("graph.mlir", ROWS)
        drawing = Drawing(self.kiln("compile", "graph.mlir", *CUDA, "--emit=dot", "-o-"))
        self.assertEqual(
            drawing.clusters["#1 launch for div at graph.mlir:8"],
            ["#2 reduce at graph.mlir:5", "#3 div at graph.mlir:8", "sqrt", "reduce add", "reindex", "div"],
        )
        self.assertRegex("\n".join(drawing.lines), r"\d+ blocks of \d+ threads")

    @unittest.skipUnless(CHROMIUM, "needs Chromium")
    def test_kernels_of_one_launch_lead_to_their_own_ptx(self):
        self.write("graph.mlir", ROWS)
        self.kiln("compile", "graph.mlir", *CUDA, "--emit=html", "-opage.html")
        browser = Browser()
        self.addCleanup(browser.close)
        browser.open(self.folder / "page.html", "form=ptx")
        for kernel, expected in {1: {"sqrt.rn.f32", "div.rn.f32"}, 2: {"sqrt.rn.f32"}, 3: {"div.rn.f32"}}.items():
            browser.click(f"#kernel-list [data-kernel='{kernel}']")
            self.assertEqual({"sqrt.rn.f32", "div.rn.f32"} & set(browser.each("#kernel-code .keyword")), expected)
