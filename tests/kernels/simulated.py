"""Runs CUDA libraries under the stand-in driver, which looks for races and tells what was launched."""

import re

from places import STAND_IN_DRIVER
from stages import KernelTest, kiln
from toolkit import need_toolkit


class CudaTest(KernelTest):
    def setUp(self):
        need_toolkit()

    def compile(self, text, *flags, **options):
        super().compile(text, "--target", "cuda", "--disable-pass", "ptxas", *flags, **options)

    def run_library(self, library):
        log = self.folder / "launches"
        log.write_text("")
        switches = {"CUDASIM_RACES": "1", "CUDASIM_LOG": str(log), "KILN_POISON": "0"}
        results = self.results(library, LD_LIBRARY_PATH=str(STAND_IN_DRIVER.parent), **switches)
        lines = log.read_text().splitlines()
        self.launches = [{key: int(value) for key, value in re.findall(r"(\w+)=(\d+)", line)} for line in lines]
        return results

    def explanation(self):
        return kiln("inspect", self.graph, "--target", "cuda").partition("copies:")[2]

    def assert_launches(self, count):
        self.assertEqual(len(self.launches), count, self.after("schedule"))

    def assert_uses(self, *instructions):
        for instruction in instructions:
            self.assertRegex(self.ptx(), instruction)

    def ptx(self):
        return next((self.folder / "dump").glob("*.ptx")).read_text()

    def assert_coalesced(self, slack=1.3):
        """Each 32-byte sector of device memory that a warp touches is nearly all used."""
        wanted, moved = (sum(launch[key] for launch in self.launches) for key in ("bytes", "sectors"))
        self.assertLessEqual(32 * moved, slack * wanted)

    def assert_parallel(self, share=0.02):
        """No launch waits for a warp that does more than this share of all the work."""
        longest, total = (sum(launch[key] for launch in self.launches) for key in ("longest_warp", "instructions"))
        self.assertLessEqual(longest, share * total)

    def assert_never_waits(self):
        self.assertNotIn("kiln_cuda_read", self.after("program"))
