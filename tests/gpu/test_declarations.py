"""Holds driver.def against the CUDA Toolkit's headers and libraries, and the support code's PTX against ptxas."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from places import ROOT

TOOLKIT = Path(os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH") or "/usr/local/cuda")
ROWS = ROOT / "backends/cuda/support/driver.def"

# A name that the headers turn into another is an older function, with other parameters or another meaning.
# The exception is cuEventElapsedTime, whose second version takes the same, and is missing from older drivers.
CHECKS = """
#include <cublas_v2.h>
#include <cuda.h>
#define SAME(a, b) _Static_assert(__builtin_types_compatible_p(a, b), #a);
#define TEXT(name) #name
__typeof__(cuEventElapsedTime) *elapsed_time;
#undef cuEventElapsedTime
__typeof__(*elapsed_time) cuEventElapsedTime;
#define KILN_CU_TYPE(name, definition) SAME(name, definition)
#define KILN_CU_CONSTANT(name, value) _Static_assert(name == value, #name);
#define KILN_CU_FUNCTION(name, ...) \\
    SAME(__typeof__(name), CUresult(__VA_ARGS__)) _Static_assert(sizeof #name == sizeof TEXT(name), #name);
#define KILN_CU_OPTIONAL KILN_CU_FUNCTION
#define KILN_BLAS_FUNCTION(name, ...) \\
    SAME(__typeof__(name), cublasStatus_t(__VA_ARGS__)) _Static_assert(sizeof #name == sizeof TEXT(name), #name);
"""


def errors_in(rows):
    command = ["cc", "-fsyntax-only", "-isystem", TOOLKIT / "include", "-xc", "-"]
    done = subprocess.run(command, input=CHECKS + rows, capture_output=True, text=True)
    return done.stderr if done.returncode else ""


class Declarations(unittest.TestCase):
    def need(self, path):
        if not (TOOLKIT / path).exists():
            self.skipTest(f"{TOOLKIT / path} is missing")
        return TOOLKIT / path

    def test_types_constants_and_functions_are_the_headers(self):
        self.need("include/cublas_v2.h")
        self.assertEqual(errors_in(ROWS.read_text()), "")

    def test_wrong_rows_are_noticed(self):
        self.need("include/cublas_v2.h")
        for row in [
            "KILN_CU_TYPE(CUdeviceptr, unsigned)",
            "KILN_CU_CONSTANT(CUDA_ERROR_NOT_READY, 601)",
            "KILN_CU_FUNCTION(cuMemAlloc_v2, CUdeviceptr *, unsigned)",
            "KILN_CU_FUNCTION(cuMemAlloc, CUdeviceptr *, size_t)",
        ]:
            self.assertRegex(errors_in(row), "static.assert", row)

    def test_the_libraries_export_each_function(self):
        for kind, path in ("CU", "lib64/stubs/libcuda.so"), ("BLAS", "lib64/libcublas.so"):
            symbols = subprocess.check_output(["nm", "-D", "--defined-only", self.need(path)], text=True)
            wanted = set(re.findall(rf"^KILN_{kind}_(?:FUNCTION|OPTIONAL)\((\w+)", ROWS.read_text(), re.M))
            self.assertGreater(len(wanted), 5)
            self.assertEqual(wanted - set(re.findall(r" T (\w+)", symbols)), set())

    def test_ptxas_accepts_the_kernel_that_packs(self):
        ptxas, folder = self.need("bin/ptxas"), Path(self.enterContext(tempfile.TemporaryDirectory()))
        source = '#include "backends/cuda/support/pack.c"\nint main(void) { __builtin_puts(ptx); }'
        command = ["cc", "-I", ROOT, "-ffunction-sections", "-Wl,--gc-sections", "-xc", "-", "-o", folder / "print"]
        subprocess.run(command, input=source, text=True, check=True)
        (folder / "pack.ptx").write_bytes(subprocess.check_output(folder / "print"))
        done = subprocess.run([ptxas, "-arch=sm_80", "-v", "pack.ptx"], cwd=folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("kiln_pack", done.stderr + done.stdout)
