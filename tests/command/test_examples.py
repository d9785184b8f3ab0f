"""The manual's examples, each of which checks its own results."""

import subprocess

from commands import CommandTest
from places import ROOT


class Examples(CommandTest):
    def example(self, folder, name):
        source = ROOT / "docs/examples" / folder
        self.kiln("compile", source / f"{name}.mlir", "-o", f"lib{name}.so")
        flags = "-std=c17 -O2 -Wall -Wextra -Werror -I. -L. -lm -Wl,-rpath,$ORIGIN -o example".split()
        self.cc(source / "main.c", f"-l{name}", *flags)
        return subprocess.run([self.folder / "example"], stdout=subprocess.PIPE, text=True, check=True).stdout

    def test_crf(self):
        self.assertIn("The results are right.", self.example("crf", "crf"))

    def test_truncated_svd(self):
        self.assertIn("The results are right.", self.example("truncated_svd", "svd"))
