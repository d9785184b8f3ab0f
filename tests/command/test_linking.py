"""Archives and objects, as users' compilers and linkers see them."""

import os
import subprocess

import numpy as np
from commands import CommandTest
from graphs import constant
from places import CLANG, ROOT
from test_custom_calls import GRAPH as CUSTOM_GRAPH
from test_custom_calls import SOURCE as CUSTOM_SOURCE

# Large enough for threads. It has weights, vector maths and a routine, which every library made from it defines anew.
MODEL = """
func.func @main(%x: tensor<4096x64xf32>) -> tensor<4096x64xf32> {
  %w = WEIGHTS : tensor<64xf32>
  %wide = stablehlo.broadcast_in_dim %w, dims = [1] : (tensor<64xf32>) -> tensor<4096x64xf32>
  %e = stablehlo.exponential %x : tensor<4096x64xf32>
  %y = stablehlo.multiply %e, %wide : tensor<4096x64xf32>
  %sorted = "stablehlo.sort"(%y) <{dimension = 1 : i64}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %less = stablehlo.compare LT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) : (tensor<4096x64xf32>) -> tensor<4096x64xf32>
  return %sorted : tensor<4096x64xf32>
}"""
CLIENT = """
#include "first.h"
#include "second.h"
#include "third.h"

static float x[4096 * 64], y[4096 * 64];

int main(void)
{
    int (*const models[])(const float *, float *, const KilnCallOptions *) = {first_main, second_main, third_main};
    for (int i = 0; i < 3; i++)
        if (models[i](x, y, 0) != KILN_OK || y[0] != i + 1 || y[4096 * 64 - 1] != 64 * (i + 1))
            return i + 1;
    return 0;
}
"""
FACTOR = """
func.func @main(%x: tensor<80x80xf64>) -> tensor<80x80xf64> {
  %0 = stablehlo.cholesky %x, lower = true : tensor<80x80xf64>
  return %0 : tensor<80x80xf64>
}"""
FACTOR_CLIENT = """
#include "left.h"
#include "right.h"

static double x[80][80], y[80][80];

int main(void)
{
    for (int i = 0; i < 80; i++)
        x[i][i] = 16;
    return left_main(*x, *y, 0) || right_main(*y, *x, 0) || x[79][79] != 2;
}
"""
CUSTOM_CLIENT = """
#include "idler.h"
#include "scaler.h"

int main(void)
{
    float x[6] = {2}, y[6] = {0};
    return idler_main(x, y, 0) || y[0] != 0 || scaler_main(x, y, 0) || y[0] != 6;
}
"""
LIBRARIES = "libfirst.a", "libsecond.a", "third.o"


class Linking(CommandTest):
    def compile_models(self):
        for scale, library in enumerate(LIBRARIES, 1):
            weights = constant(scale * np.arange(64, 0, -1, dtype=np.float32))
            self.kiln("compile", "-", "-o", library, input=MODEL.replace("WEIGHTS", weights).encode())
        self.write("client.c", CLIENT)

    def build_and_run(self, *words):
        """The compiler and the linker must have nothing to say."""
        self.assertEqual(self.output_of(*words, "-lm", "-o", "client", stderr=subprocess.STDOUT), "")
        self.output_of("./client", env=os.environ | {"KILN_NUM_THREADS": "3", "LD_LIBRARY_PATH": "."})

    def test_every_toolchain_links_several_libraries(self):
        self.compile_models()
        for toolchain in (
            "gcc -std=c99 -pedantic -Wall -Wextra -no-pie",
            "gcc -static",
            "gcc -static-pie -fPIE",
            "g++ -pie -fPIE -O2 -flto -Wl,--gc-sections",
            f"{CLANG} -pie -fPIE -fuse-ld=lld -Wl,--gc-sections,--icf=all",
            f"{CLANG} -xc++ -Wall -Wextra -static -fuse-ld=lld",
        ):
            with self.subTest(toolchain):
                self.build_and_run(*toolchain.split(), "client.c", "-xnone", *LIBRARIES)

    def test_libraries_join_into_larger_ones(self):
        self.compile_models()
        whole = "-Wl,--whole-archive", *LIBRARIES, "-Wl,--no-whole-archive"
        self.cc("-shared", *whole, "-lm", "-Wl,-zdefs,-ztext", "-o", "libshared.so")
        self.build_and_run("cc", "client.c", "-L.", "-lshared")

        self.output_of("sh", "-c", "ar x libfirst.a && ar x libsecond.a && ar rc liball.a first.o second.o third.o")
        self.build_and_run("cc", "client.c", "liball.a")

    def test_only_the_header_s_functions_are_global(self):
        name = "a_name_that_is_too_long_for_an_archive_header"
        functions = "describe", "main", "main_call", "main_result_shape", "main_workspace_bytes"
        for library in f"lib{name}.a", f"{name}.o":
            self.kiln("compile", "graph.mlir", "-o", library)
            defined = self.output_of("nm", "--extern-only", "--defined-only", "--just-symbols", library).split()
            self.assertEqual(sorted(defined), [f"{name}_{function}" for function in functions])
            self.refused("run", library, saying="link this one into a program")
        self.assertEqual(self.output_of("ar", "t", f"lib{name}.a"), f"{name}.o\n")

    def test_libraries_that_call_openblas(self):
        for library in "libleft.a", "right.o":
            self.kiln("compile", "-", "-o", library, input=FACTOR.encode())
        self.write("client.c", FACTOR_CLIENT)
        self.build_and_run("cc", "client.c", "libleft.a", "right.o", "-l:libopenblas.so.0")

    def test_each_library_keeps_its_own_custom_calls(self):
        self.write("graph.mlir", CUSTOM_GRAPH)
        self.write("mine.c", CUSTOM_SOURCE)
        self.cc("-c", "-fPIC", f"-I{ROOT}/runtime", "mine.c")
        for library, symbol in ("libidler.a", "idle"), ("scaler.o", "scale"):
            self.kiln("compile", "graph.mlir", "-o", library, f"--custom-call=scale={symbol}", "--link=mine.o")
        self.write("client.c", CUSTOM_CLIENT)
        self.build_and_run("cc", "client.c", "libidler.a", "scaler.o")

    def test_compilations_may_overlap(self):
        """These all write one header, and pairs of them write the same library too."""
        outputs = "libmodel.so", "libmodel.a", "model.o"
        commands = [("compile", "graph.mlir", "-o", output, "--depfile", f"{output}.d") for output in outputs]
        for process in [self.start(*command) for command in 2 * commands]:
            self.assertEqual((process.communicate(), process.returncode), ((b"", b""), 0))
        together = self.files()
        for command in commands:
            self.kiln(*command)
        self.assertEqual(self.files(), together)
        self.assertEqual(len(together), 3 + 7)  # Those of setUp, and then ours.

    def test_make_reads_the_depfile(self):
        graph = "odd: #1 $x.mlir"
        (self.folder / "graph.mlir").rename(self.folder / graph)
        self.kiln("compile", graph, "-olibmodel.a", "--depfile", "model.d")
        self.write("Makefile", "libmodel.a:\n\t@echo stale\ninclude model.d\n")
        self.assertEqual(self.output_of("make", "--silent"), "")
        os.utime(self.folder / "libmodel.a", (1, 1))
        self.assertEqual(self.output_of("make", "--silent"), "stale\n")

    def test_no_input_is_overwritten(self):
        self.write("mine.o", "an object")
        for words in (
            "-olibx.so --depfile ./graph.mlir",
            "-olibx.so --depfile libx.so",
            "-olibx.so --depfile x.h",
            "-olibx.so --link x.h",
            "-ograph.mlir --emit asm",
            "-omine.o --link ./mine.o",
            "-olibx.so --link mine.o --depfile mine.o",
        ):
            with self.subTest(words):
                self.refused("compile", "graph.mlir", *words.split(), saying="would overwrite", status=2)
