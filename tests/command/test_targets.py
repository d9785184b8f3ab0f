"""Libraries for other processors, run under qemu-user."""

import io
import json
import platform
import re
import subprocess
import unittest
from pathlib import Path

import numpy as np
from commands import CommandTest
from graphs import LEFT
from places import CLANG, ROOT
from test_custom_calls import GRAPH as CUSTOM_GRAPH
from test_custom_calls import SOURCE as CUSTOM_SOURCE

SAMPLER = Path(__file__).with_name("sampler.mlir")
PIPE = [ROOT / path for path in ("tests/library/client/pipe.c", "runtime/loader.c", "runtime/invoke.c")]
ARM = "--triple=aarch64-linux-gnu"
SYSROOT = Path("/usr/aarch64-linux-gnu")
ARM_CC = CLANG, "--target=aarch64-linux-gnu", f"-isystem{SYSROOT}/include"
# Spelled out, so that the tests need no cross-compiled libgcc.
ARM_PROGRAM = "-fuse-ld=lld", "-nostdlib", *(SYSROOT / "lib" / file for file in ("Scrt1.o", "libc.so", "libm.so.6"))

CLIENT = """
#include "first.h"
#include "second.h"

int main(void)
{
    float x[6] = {[5] = 2}, y[6], z[6];
    return second_main(x, y, 0) || first_main(y, x, z, 0) || z[5] != 4;
}
"""
AGAINST_HEADERS = """
#define _GNU_SOURCE
HEADERS
#define KILN_TYPEDEF(name, definition) typedef definition name;
#define KILN_OPAQUE(name, ...) _Static_assert(sizeof(name) == sizeof(long) * OWN(__VA_ARGS__), #name);
#define KILN_CONSTANT(name, ...) _Static_assert(name == OWN(__VA_ARGS__), #name);
#define KILN_LIBC(version, result, name, parameters) result(name) parameters;
#define KILN_LIBM KILN_LIBC
#include "backends/libc/libc.def"
"""
LIST_SYMBOLS = """
#define KILN_TYPEDEF(...)
#define KILN_OPAQUE(...)
#define KILN_CONSTANT(...)
#define KILN_LIBC(version, result, name, parameters) libc.so.6 name version
#define KILN_LIBM(version, result, name, parameters) libm.so.6 name version
#include "backends/libc/libc.def"
"""


def arm(cpu):
    return "qemu-aarch64", "-cpu", cpu, "-L", SYSROOT


def x86(cpu):
    return "qemu-x86_64", "-cpu", cpu


@unittest.skipUnless(platform.machine() == "x86_64", "AArch64 must be the foreign architecture")
class Targets(CommandTest):
    def build_pipe(self, *compiler):
        self.output_of(*compiler, "-D_GNU_SOURCE", f"-I{ROOT}/runtime", *PIPE, "-o", "pipe")

    def pipe(self, emulator, library, arguments):
        data = b"".join(np.array(array.shape, np.int64).tobytes() + array.tobytes() for array in arguments)
        environment = self.environment | {"KILN_NUM_THREADS": "3"}
        command = *emulator, "./pipe", library
        return subprocess.run(command, input=data, capture_output=True, cwd=self.folder, env=environment, check=False)

    def call(self, emulator, library, arguments):
        """Gives the processor that the library chose, and its results."""
        done = self.pipe(emulator, library, arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        output = io.BytesIO(done.stdout)
        cpu, results = output.readline().decode().strip(), []
        while words := output.readline().decode().split():
            dtype, shape = np.dtype(f"{words[0][0]}{int(words[0][1:]) // 8}"), [int(size) for size in words[1:]]
            results.append(np.frombuffer(output.read(dtype.itemsize * np.prod(shape)), dtype).reshape(shape))
        return cpu, results

    def assert_sampler_chooses(self, flags, choices):
        """Each emulator must get its own variant, and that the evaluator's results. Gives the arguments."""
        random = np.random.default_rng(0)
        x, w, long = (random.standard_normal(shape, np.float32) for shape in ((37, 75), (75, 53), 100_003))
        arguments = x, w, random.integers(-5, 45, (11, 1), np.int32), long
        np.savez(self.folder / "in.npz", *arguments)
        expected = self.results(SAMPLER, "-iin.npz", "--interpret")
        self.kiln("compile", SAMPLER, "-olibsampler.so", *flags)
        for emulator, choice in choices.items():
            with self.subTest(choice):
                cpu, results = self.call(emulator, "libsampler.so", arguments)
                self.assertEqual(cpu, choice)
                for ours, theirs in zip(results, expected, strict=True):
                    self.assertEqual((ours.dtype, ours.shape), (theirs.dtype, theirs.shape))
                    tolerance = {"f": 4, "d": 8, "F": 16}.get(ours.dtype.char)
                    scale = tolerance * np.finfo(ours.dtype).eps * np.abs(theirs).max() if tolerance else 0
                    np.testing.assert_allclose(ours, theirs, rtol=0, atol=scale)
        return arguments

    def test_an_x86_library_picks_the_best_code_that_can_run(self):
        self.build_pipe("cc")
        has_avx512 = "avx512vl" in Path("/proc/cpuinfo").read_text()
        choices = {x86("Nehalem"): "x86-64-v2", x86("SandyBridge"): "x86-64-v2", x86("Haswell"): "x86-64-v3"}
        choices |= {(): "x86-64-v4"} if has_avx512 else {}
        arguments = self.assert_sampler_chooses(["--cpu=x86-64-v3,x86-64-v2,x86-64-v4"], choices)
        refusal = self.pipe(x86("core2duo"), "libsampler.so", arguments)
        self.assertRegex(refusal.stderr.decode(), "status 5: .*x86-64-v2.*sse4")

    def test_the_x86_baseline_runs_anywhere(self):
        self.build_pipe("cc")
        self.assert_sampler_chooses(["--cpu=x86-64"], {x86("Opteron_G1"): "x86-64"})

    def test_aarch64(self):
        self.build_pipe(*ARM_CC, *ARM_PROGRAM)
        choices = {arm("cortex-a53"): "generic", arm("max"): "neoverse-v1"}
        self.assert_sampler_chooses([ARM, "--cpu=generic,neoverse-v1"], choices)

        self.kiln("compile", "graph.mlir", "-olibnewer.so", ARM, "--cpu=neoverse-v1")
        refusal = self.pipe(arm("cortex-a53"), "libnewer.so", [LEFT, LEFT])
        self.assertRegex(refusal.stderr.decode(), "status 5: .*neoverse-v1")

    def test_aarch64_archives_objects_and_custom_calls(self):
        self.write("custom.mlir", CUSTOM_GRAPH)
        self.write("mine.c", CUSTOM_SOURCE)
        self.write("client.c", CLIENT)
        self.output_of(*ARM_CC, "-c", "-fPIC", f"-I{ROOT}/runtime", "mine.c")
        self.kiln("compile", "graph.mlir", "-olibfirst.a", ARM)
        for second in "./second.o", "./libsecond.so":
            self.kiln("compile", "custom.mlir", "-o", second, ARM, "--custom-call=scale", "--link=mine.o")
            self.output_of(*ARM_CC, "client.c", "libfirst.a", second, *ARM_PROGRAM, "-o", "client")
            self.output_of(*arm("cortex-a53"), "./client")
        self.refused("compile", "custom.mlir", "-olibx.so", "--custom-call=scale", "--link=mine.o", saying="linking")

    def test_foreign_code_is_inspected_but_not_run(self):
        self.kiln("compile", "graph.mlir", "-olibgraph.so", ARM)
        target = json.loads(self.kiln("inspect", "libgraph.so", "--json"))["target"]
        self.assertEqual((target["triple"], target["cpu"]), ("aarch64-unknown-linux-gnu", "generic"))
        self.refused("run", "libgraph.so", saying="another architecture")
        self.refused("run", "graph.mlir", ARM, saying="aarch64-linux-gnu cannot run here")

    def test_lists_of_processors_that_make_no_sense(self):
        for flags, saying in {
            "--cpu=x86-64-v3,": "found ''",
            "--cpu=x86-64-v3,neoverse-n1": "found 'neoverse-n1'",
            "--cpu=x86-64-v3,x86-64-v3": "cannot choose between",
            f"--cpu=x86-64-v3 {ARM}": "aarch64 processors",
        }.items():
            self.refused("compile", "graph.mlir", "-olibx.so", *flags.split(), saying=saying, status=2)

    def test_the_list_of_glibc_agrees_with_its_headers(self):
        names = "dlfcn fcntl linux/futex math pthread sched signal stdarg stdio stdlib string sys/auxv sys/mman"
        headers = "\n".join(f"#include <{name}.h>" for name in f"{names} sys/syscall time unistd".split())
        self.write("check.c", AGAINST_HEADERS.replace("HEADERS", headers))
        for compiler, column in ((CLANG,), "x86"), (ARM_CC, "arm"):
            self.output_of(*compiler, "-fsyntax-only", "-Werror", f"-I{ROOT}", f"-DOWN(x86,arm)={column}", "check.c")

    def test_the_list_of_glibc_names_versions_that_behave_as_today_s(self):
        self.write("list.c", LIST_SYMBOLS)
        native = Path(self.output_of("cc", "-print-file-name=libc.so.6").strip()).parent
        for compiler, folder, oldest in ((CLANG,), native, None), (ARM_CC, SYSROOT / "lib", "2.17"):
            rows = re.findall(r'(\S+) (\w+) "(.*)"', self.output_of(*compiler, "-E", "-P", f"-I{ROOT}", "list.c"))
            self.assertGreater(len(rows), 50)
            addresses = {}
            for library in "libc.so.6", "libm.so.6":
                table = self.output_of("readelf", "--dyn-syms", "--wide", folder / library)
                for address, name, mark, version in re.findall(r": (\w+) .* \d+ (\w+)(@@?)GLIBC_(\S+)", table):
                    addresses[library, name, version] = address
                    if mark == "@@":
                        addresses[library, name, "default"] = address
            for library, name, version in rows:
                self.assertEqual(addresses[library, name, oldest or version], addresses[library, name, "default"], name)
