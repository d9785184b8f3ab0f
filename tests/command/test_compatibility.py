"""What the first release wrote still works, and so do programs that were written against it.

released.tar.gz holds model.mlir, and what commit dffb765 made of it. Never make it again with a later kiln.

    kiln compile model.mlir -o libmodel.so --cpu x86-64
    kiln compile model.mlir -o model.kir --emit ir
    kiln inspect libmodel.so --json >model.json
"""

import json
import platform
import unittest
from pathlib import Path

import numpy as np
from commands import CommandTest
from graphs import LEFT
from places import ROOT

WEIGHTS = np.arange(1, 7, dtype=np.float32).reshape(3, 2)
CLIENT = """
#include <string.h>

#include "model.h"

int main(void)
{
    const float x[2][3] = {{1, 0, 0}, {0, 1, 1}};
    const int32_t size = 2;
    float y[2][2], sum[3] = {10, 20, 30}, cut[3];
    int64_t shape[1];
    char message[100];
    KilnCallOptions options = {.struct_size = sizeof options, .message = message, .message_size = sizeof message};
    if (model_main(2, *x, &size, sum, *y, sum, cut, shape, &options) || y[1][1] != 10 || sum[2] != 31 || shape[0] != 2)
        return 1;
    if (model_main(-1, *x, &size, sum, *y, sum, cut, shape, &options) != KILN_BAD_SIZES || !strstr(message, "-1"))
        return 2;
    const KilnFunctionInfo *function = model_describe(KILN_ABI_VERSION)->functions[0];
    if (function->results[1]->donor != 2 || strcmp(function->arguments[1]->source_name, "size") != 0)
        return 3;
    int64_t sizes[] = {5}, measured[2];
    return function->measure(function, sizes, 0, measured, NULL, NULL) || measured[0] != 5 ? 4 : 0;
}
"""


@unittest.skipUnless(platform.machine() == "x86_64", "the library is for x86-64")
class Compatibility(CommandTest):
    def setUp(self):
        super().setUp()
        self.output_of("tar", "xf", Path(__file__).with_name("released.tar.gz"))

    def assert_includes(self, found, expected):
        """Objects may have gained keys."""
        if isinstance(expected, dict):
            for key, value in expected.items():
                self.assert_includes(found[key], value)
        elif isinstance(expected, list):
            for ours, theirs in zip(found, expected, strict=True):
                self.assert_includes(ours, theirs)
        else:
            self.assertEqual(found, expected)

    def test_its_library_and_ir_run(self):
        np.savez(self.folder / "in.npz", x=LEFT, size=np.int32(2), sum=LEFT[0])
        for file in "libmodel.so", "model.kir":
            results = self.results(file, "-iin.npz", "--trace=trace.json")
            self.assert_results(results, LEFT @ WEIGHTS, LEFT[0] + LEFT.sum(0), LEFT.sum(0)[:2])
        self.assertIn("median", self.kiln("bench", "libmodel.so", "-iin.npz", "--seconds=0.01"))

    def test_its_library_is_described_as_it_was(self):
        found = json.loads(self.kiln("inspect", "libmodel.so", "--json"))
        self.assert_includes(found, json.loads((self.folder / "model.json").read_text()))

    def test_a_program_built_against_it_takes_a_newer_library(self):
        self.write("client.c", CLIENT)
        self.cc("client.c", "./libmodel.so", "-o", "client")
        self.output_of("./client")
        self.kiln("compile", "model.mlir", "-olibmodel.so")
        self.output_of("./client")

    def test_its_header_and_newer_ones_compile_together(self):
        self.kiln("compile", "graph.mlir", "-olibgraph.a")
        for newer in "graph.h", ROOT / "runtime/loader.h", ROOT / "runtime/views.h":
            self.cc("-fsyntax-only", "-Werror", "-include", "model.h", "-xc", newer)
            self.cc("-fsyntax-only", "-Werror", "-include", newer, "-xc", "model.h")
