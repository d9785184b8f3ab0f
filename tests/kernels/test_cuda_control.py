import os
import re
import shutil
import subprocess

from places import ROOT
from simulated import CudaTest
from stages import kiln

EXAMPLES = ROOT / "docs/examples"
SMALL_GRAPH = EXAMPLES / "accelerometer/sums.mlir"

RECURRENCE = """{size}
func @main(%x: f32[{rows},40], %w: f32[40,40]) {{
  %count = constant {steps} : i64[]
  %damping = constant 0.1 : f32[]
  %h = loop %count, %x (%i, %old) {{
    %rows = reindex %old[{row}, i1] : f32[{rows},40]
    %mixed = dot %rows, %w contracted=1
    %spread = reindex %damping[] : f32[{rows},40]
    %scaled = mul %mixed, %spread
    %new = cos %scaled
    return %new
  }}
  return %h
}}"""
# Each step reads the whole of a state too large for a block, and depends on its number.
DIFFUSION = """func @main(%x: i32[200000]) {{
  %count = constant {steps} : i64[]
  %y = loop %count, %x (%i, %old) {{
    %mirrored = reindex %old[199999 - i0] : i32[200000]
    %number = convert %i : i32[]
    %numbers = reindex %number[] : i32[200000]
    %mixed = xor %mirrored, %numbers
    {step}
    return %new
  }}
  return %y
}}"""
BRANCH = """%some = reindex %old[5] : i32[]
    %one = constant 1 : i32[]
    %which = and %some, %one
    %new = case %which {
      %sum = add %mixed, %old
      return %sum
    } {
      %other = mul %mixed, %numbers
      return %other
    }"""


class Loops(CudaTest):
    def test_a_small_state_stays_within_one_block(self):
        self.compile(RECURRENCE.format(size="", rows=3, steps=200, row="2 - i0"))
        self.assert_launches(1)
        self.assertIn("within one kernel", self.explanation())
        self.assertIn("1 in registers or shared memory", self.explanation())

    def test_each_row_of_a_batch_runs_the_whole_loop(self):
        for size, rows, sizes in (("", 301, [{}]), ("size n", "n", [{"n": n} for n in (1, 301)])):
            self.compile(RECURRENCE.format(size=size, rows=rows, steps=20, row="i0"), sizes=sizes)
            self.assert_launches(1)
            self.assert_parallel()

    def test_also_where_a_step_shifts_its_row(self):
        self.compile("""func @main(%x: f32[3000,200]) {
          %count = constant 10 : i64[]
          %zero = constant 0 : f32[]
          %y = loop %count, %x (%i, %old) {
            %shifted = pad %old, %zero low=[0, 2] high=[0, -2]
            %new = max %shifted, %old
            return %new
          }
          return %y
        }""")
        self.assert_launches(1)
        self.assertIn("each block on its part of the batch", self.explanation())

    def test_a_scalar_carry_lives_in_a_register(self):
        self.compile("""func @main(%x: f32[]) {
          %count = constant 1000 : i64[]
          %y = loop %count, %x (%i, %old) {
            %new = cos %old
            return %new
          }
          return %y
        }""")
        self.assert_launches(1)
        self.assertLessEqual(self.launches[0]["bytes"], 16)

    def test_a_large_state_replays_as_graphs(self):
        self.compile(DIFFUSION.format(steps=181, step="%new = add %mixed, %old"))
        self.assert_never_waits()
        self.assertGreater(sum(launch["replayed"] for launch in self.launches), 100)
        self.assertIn("replayed", self.explanation())

    def test_a_branch_within_it_is_taken_on_the_device(self):
        self.compile(DIFFUSION.format(steps=9, step=BRANCH))
        self.assert_never_waits()

    def test_a_while_over_a_large_state_reads_only_its_condition(self):
        self.compile("""func @main(%x: i32[200000]) {
          %y = while %x (%old) {
            %first = reindex %old[0] : i32[]
            %limit = constant 20 : i32[]
            %goes_on = lt %first, %limit
            return %goes_on
          } (%old) {
            %mirrored = reindex %old[199999 - i0] : i32[200000]
            %three = constant 3 : i32[]
            %threes = reindex %three[] : i32[200000]
            %new = add %mirrored, %threes
            return %new
          }
          return %y
        }""")
        self.assertIn("waits for the device", self.explanation())

    def test_crf_training_takes_few_launches_however_long_the_sequence(self):
        graph = EXAMPLES / "crf" / "crf.mlir"
        text = kiln("compile", graph, "--target", "cuda", "--emit", "mlir", "-o", "-")
        host = text.partition("gpu.module")[0]
        self.assertNotRegex(host, r"scf\.(for|while)")
        self.assertIn(len(re.findall(r"call @kiln_cuda_launch", host)), range(1, 13))


class Toolkit(CudaTest):
    def test_a_missing_one_is_named_and_leaves_the_cpu_alone(self):
        with self.assertRaisesRegex(AssertionError, "needs the CUDA Toolkit, but CUDA_HOME is /nowhere"):
            kiln("compile", SMALL_GRAPH, "--target", "cuda", "--emit", "ptx", "-o", "-", CUDA_HOME="/nowhere")
        self.assertIn("define", kiln("compile", SMALL_GRAPH, "--emit", "llvm", "-o", "-", CUDA_HOME="/nowhere"))

    def test_the_architecture_is_checked_and_reaches_the_ptx(self):
        flags = ("compile", SMALL_GRAPH, "--target", "cuda", "--emit", "ptx", "-o", "-", "--gpu-arch")
        self.assertIn(".target sm_90", kiln(*flags, "sm_90"))
        with self.assertRaisesRegex(AssertionError, "expected one of sm_80, .*, found 'sm_70'"):
            kiln(*flags, "sm_70")

    def test_machine_code_is_embedded_beside_the_ptx_and_is_the_same_each_time(self):
        self.compile(RECURRENCE.format(size="", rows=3, steps=5, row="i0"))
        libraries = []
        for _ in range(2):
            kiln("compile", self.graph, "--target", "cuda", "-o", self.folder / "libwhole.so")
            libraries.append((self.folder / "libwhole.so").read_bytes())
        self.assertEqual(*libraries)
        self.assertEqual(libraries[0].count(b"\x7fELF"), 2)
        self.assertEqual((self.folder / "libgraph.so").read_bytes().count(b"\x7fELF"), 1)
        self.assertIn(self.ptx().encode(), libraries[0])

    def test_ptxas_takes_every_example_without_spilling(self):
        ptxas = shutil.which("ptxas", path=os.environ.get("CUDA_HOME", "/usr/local/cuda") + "/bin") or "ptxas"
        for graph in sorted(EXAMPLES.glob("*/*.mlir")):
            ptx = kiln("compile", graph, "--target", "cuda", "--emit", "ptx", "-o", "-")
            for architecture in ("sm_80", "sm_90"):
                command = [ptxas, "-v", "-arch", architecture, "-o", os.devnull, "-"]
                report = subprocess.run(command, input=ptx, capture_output=True, text=True, check=True).stderr
                self.assertEqual(set(re.findall(r"(\d+) bytes spill", report)), {"0"}, f"{graph}: {report}")
