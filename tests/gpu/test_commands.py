"""The commands and a C client on CUDA libraries, under the stand-in driver. Skipped without the CUDA Toolkit."""

import json
import os
import re
import subprocess
import sys

import numpy as np
from commands import CommandTest
from graphs import LEFT, RIGHT, SUBTRACT, TRUNCATE
from places import KILN, ROOT
from toolkit import need_toolkit

INPUTS = "-i", "a.npy", "-i", "b.npy"

PRODUCT = """
func.func @main(%a: tensor<{0}x{0}xf32>) -> tensor<{0}x{0}xf32> {{
  %0 = stablehlo.dot %a, %a : (tensor<{0}x{0}xf32>, tensor<{0}x{0}xf32>) -> tensor<{0}x{0}xf32>
  return %0 : tensor<{0}x{0}xf32>
}}"""

ADD_AND_SWAP = """
func.func @main(%a: T, %b: T, %x: T) -> (T, T) {
  %0 = stablehlo.add %a, %x : T
  return %0, %b : T, T
}""".replace("T", "tensor<1x1000xi32>")

CUSTOM_CALL = """
func.func @main(%a: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = stablehlo.multiply %a, %a : tensor<2x3xf32>
  %1 = stablehlo.custom_call @halve(%0) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}"""
HALVE = """
#include "custom_call.h"
const char *halve(const KilnCustomCall *call)
{
    for (int i = 0; i < 6; i++)
        ((float *)call->results[0].data)[i] = ((const float *)call->operands[0].data)[i] / 2;
    return NULL;
}"""

# It ends with work under way and memory allocated.
CLIENT = """
#include <stdio.h>
#include "model.h"
int main(void)
{
    char message[256];
    KilnCallOptions options = {sizeof options, .message = message, .message_size = sizeof message};
    const KilnDeviceOps *device = kiln_device_ops(model_describe(KILN_ABI_VERSION)->functions[0]);
    float host[18] = {9, 8, 7, 6, 5, 4, 1, 2, 3, 4, 5, 6}, *memory;
    int status = device->allocate(0, sizeof host, (void **)&memory, &options);
    if (status == KILN_OK && (device->upload(0, memory, host, sizeof host, &options) ||
                              model_main(memory, memory + 6, memory + 12, &options) ||
                              device->download(0, host, memory, sizeof host, &options) ||
                              model_main(memory, memory, memory + 12, &options)))
        status = -1;
    return printf("%d %g %g %s", status, host[12], host[17], status ? message : "") < 0;
}"""


class CudaTest(CommandTest):
    def setUp(self):
        need_toolkit()
        super().setUp()
        self.kiln("compile", "graph.mlir", "--target", "cuda", "-o", "libmodel.so")

    def execute(self, *words, status=0):
        done = subprocess.run(words, cwd=self.folder, env=self.environment, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def spoil_the_driver(self):
        """This hides a real one too."""
        self.write("libcuda.so.1", "")
        self.environment["LD_LIBRARY_PATH"] = str(self.folder)


class Commands(CudaTest):
    def test_run_with_and_without_poison(self):
        for self.environment["KILN_POISON"] in "0", "1":
            self.assert_results(self.results("libmodel.so", *INPUTS), LEFT - RIGHT)
        self.write("cut.mlir", TRUNCATE)
        self.save("size.npy", np.int32(2))
        self.assert_results(self.results("cut.mlir", "--target", "cuda", "-i", "a.npy", "-i", "size.npy"), LEFT[:, :2])

    def test_stream(self):
        # Only carried results come back, so nothing but the batch itself makes a step wait for the device.
        self.write("step.mlir", ADD_AND_SWAP)
        rows = np.arange(300_000, dtype=np.int32).reshape(-1, 1000)
        self.save("x.npy", rows.astype(np.int64))
        self.save("zero.npy", np.zeros((1, 1000), np.int32))
        line = "--data x.npy --batch 1 --feed arg2=x -i zero.npy -i zero.npy --carry out0=arg1 out1=arg0 --prefetch 0"
        self.kiln("stream", "step.mlir", "--target", "cuda", *line.split(), "-o", "out.npz")
        with np.load(self.folder / "out.npz") as found:
            self.assert_results(found.values(), *(rows[i::2].sum(0, np.int32, keepdims=True) for i in (1, 0)))

    def test_a_missing_driver_or_device_is_an_error(self):
        self.environment["CUDASIM_DEVICES"] = "0"
        self.refused("run", "libmodel.so", *INPUTS, saying="no usable device: CUDA_ERROR_NO_DEVICE")
        self.spoil_the_driver()
        for command in "run", "bench":
            self.refused(command, "libmodel.so", *INPUTS, saying="needs the NVIDIA driver")
        self.assertIn("out0", self.kiln("inspect", "libmodel.so"))
        self.cc("-shared", "-xc", os.devnull, "-o", "libcuda.so.1")
        self.refused("run", "libmodel.so", *INPUTS, saying="lacks cuInit")

    def test_only_a_large_product_opens_cublas(self):
        self.environment["LD_DEBUG"] = "files"
        for size in 16, 400:
            matrix = np.arange(size * size, dtype=np.float32).reshape(size, size) % 7
            self.write("product.mlir", PRODUCT.format(size))
            self.save("matrix.npy", matrix)
            self.assert_results(self.results("product.mlir", "--target", "cuda", "-i", "matrix.npy"), matrix @ matrix)
            self.assertEqual("libcublas" in self.errors, size == 400)

    def test_bench_keeps_the_arrays_on_the_device_and_profiles_kernels(self):
        self.environment["CUDASIM_SUMMARY"] = "1"
        output = self.kiln("bench", "libmodel.so", "--seconds", "0.05", "--profile")
        self.assertRegex(output, r"(?s)^median .*device's events.* 1 +1  sub at graph.mlir:3")
        self.assertNotIn("copy", output)
        self.assertRegex(self.errors, r" allocations=3 .* live_objects=0\b")

    def test_a_trace_shows_kernels_and_copies(self):
        self.environment["KILN_POISON"] = "0"
        self.kiln("run", "libmodel.so", *INPUTS, "--trace", "trace.json")
        names = [event["name"] for event in json.loads((self.folder / "trace.json").read_text())["traceEvents"]]
        self.assertRegex("|".join(names), "copy to the device.*sub at graph.mlir:3.*copy to the host")

    def test_verify_compares_the_device_with_the_evaluator(self):
        self.assert_results(self.results("graph.mlir", "--target", "cuda", *INPUTS, "--verify"), LEFT - RIGHT)
        self.assertIn("agrees with the evaluator", self.errors)

    def test_a_custom_call_runs_on_the_host_under_its_name(self):
        self.write("custom.mlir", CUSTOM_CALL)
        self.write("halve.c", HALVE)
        self.cc("-c", "-fPIC", "-I", ROOT / "runtime", "halve.c")
        words = "custom.mlir", "--target", "cuda", "--custom-call", "halve", "--link", "halve.o"
        self.assert_results(self.results(*words, "-i", "a.npy", "--trace", "trace.json"), LEFT * LEFT / 2)
        self.assertIn("halve at custom.mlir:4", (self.folder / "trace.json").read_text())
        self.assertRegex(self.kiln("inspect", *words), "halve at custom.mlir:4 .* on the host")

    def test_only_cuda_libraries_carry_the_host_code_and_none_links_cuda(self):
        self.kiln("compile", "graph.mlir", "-o", "libplain.so")
        self.assertNotIn(b"libcuda", (self.folder / "libplain.so").read_bytes())
        needed = re.findall(r"NEEDED.*\[(.*)\]", self.execute("readelf", "-d", "libmodel.so"))
        self.assertEqual(set(needed) - {"libm.so.6"}, {"libc.so.6"})

    def test_a_c_client_needs_nothing_of_cuda(self):
        self.write("client.c", CLIENT)
        self.kiln("compile", "graph.mlir", "--target", "cuda", "-o", "libmodel.a")
        for library in "./libmodel.so", "libmodel.a":
            self.cc("client.c", library, "-lm", "-o", "client")
            self.assertEqual(self.execute("./client"), "0 8 -2 ")
        self.spoil_the_driver()
        self.assertRegex(self.execute("./client"), "^8 0 0 this library needs the NVIDIA driver")


class GpuCheck(CudaTest):
    def pack(self, *words, status=0):
        self.environment["PYTHON"] = sys.executable
        return self.execute(ROOT / "tools/gpu-check", "packed", "--kiln", KILN, "--only=cases", *words, status=status)

    def check(self, status):
        """From another place than where it was packed."""
        if (self.folder / "packed").exists():
            (self.folder / "packed").rename(self.folder / "moved")
        return self.execute(sys.executable, "moved/check.py", status=status)

    def test_a_wrong_command_line_is_explained(self):
        self.assertIn("argument --match: missing )", self.pack("--match=(", status=2))
        self.assertIn("cannot run absent", self.pack("--kiln=absent", status=2))

    def test_the_projects_own_cases_pass_where_there_is_a_driver(self):
        self.assertRegex(self.pack("--match", r"(structure|bounded).mlir:\d\d?$"), r"^\d+ libraries")
        self.assertIn("exists already", self.pack(status=2))
        self.assertRegex(self.check(status=0), r"\n[1-9]\d* passed, 0 failed")
        self.spoil_the_driver()
        self.assertIn("error: no NVIDIA driver", self.check(status=1))

    def test_a_corpus_judges_its_cases_and_one_failure_spares_the_rest(self):
        (self.folder / "corpus/upstream").mkdir(parents=True)
        for name in "broken", "crashing", "wrong", "written_right":
            self.write(f"corpus/upstream/{name}.mlir", "" if name == "broken" else SUBTRACT)
        self.write(
            "corpus/cases.py",
            """
import os, types, numpy
def load_upstream(path):
    ones = numpy.ones((2, 3), "f4")
    return types.SimpleNamespace(text=path.read_text(), inputs=[3 * ones, ones], tolerances=[0], scale=path.stem,
                                 expected=[ones * (1 if path.stem == "wrong" else 2)])
def mismatch(got, want, tolerance, scale):
    return os._exit(9) if scale == "crashing" else None if (got == want).all() else "differs"
""",
        )
        self.assertIn("FAILED upstream/broken", self.pack("--corpus", "corpus", status=1))
        expected = "broken: it did not compile.*crashing: .* status 9.*wrong: out0 differs.*1 passed, 3 failed"
        self.assertRegex(self.check(status=1), f"(?s){expected}")
