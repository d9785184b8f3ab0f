"""The examples for CMake, Make and Meson, and what any build system relies on."""

import os
import shutil
import subprocess

from harness import InstalledTest, need
from places import ROOT


class Examples(InstalledTest):
    prefix_name = "prefix"  # Make cannot take a space in a prerequisite.

    def setUp(self):
        super().setUp()
        shutil.copytree(ROOT / "docs/examples", self.folder, dirs_exist_ok=True)

    def check(self, build, program):
        def times():
            return (self.folder / program).stat().st_mtime_ns

        self.call(*build)
        self.assert_trains(program)
        for changed in None, self.folder / "crf/crf.mlir", self.prefix / "bin/kiln":
            before = times()
            if changed:
                os.utime(changed)
            self.call(*build)
            self.assertEqual(times() != before, bool(changed), changed)

    def test_cmake(self):
        self.call("cmake", "-Scmake", "-Bbuild", "-GNinja")
        self.call("ninja", "-Cbuild")
        self.assert_trains("build/train")

    @need("make")
    def test_make(self):
        self.check(["make", "-Cmake", "-j4"], "make/train")

    @need("meson")
    def test_meson(self):
        self.call("meson", "setup", "build", "meson")
        self.check(["ninja", "-Cbuild"], "build/train")

    def test_runs_overlap_in_silence(self):
        """Several write each output, and all write one header."""
        graph = "truncated_svd/svd.mlir"
        outputs = ["libsvd.so", "libsvd.a"]
        before = set(os.listdir(self.folder))
        options = {"cwd": self.folder, "env": self.environment, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        runs = [subprocess.Popen(["kiln", "compile", graph, "-o", name], **options) for name in outputs * 3]
        self.assertEqual([(run.communicate()[0], run.returncode) for run in runs], [(b"", 0)] * len(runs))
        self.assertEqual(set(os.listdir(self.folder)) - before, {*outputs, "svd.h"})
        for name in outputs:
            together = (self.folder / name).read_bytes()
            self.call("kiln", "compile", graph, "-o", name)
            self.assertEqual(together, (self.folder / name).read_bytes())
