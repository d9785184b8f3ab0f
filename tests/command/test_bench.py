"""kiln bench. Its profile and trace are in test_tracing.py."""

import re

from commands import CommandTest
from graphs import SYMBOLIC


class Bench(CommandTest):
    def test_it_prints_times_and_makes_up_inputs(self):
        text = self.kiln("bench", "graph.mlir", "--seconds", "0.01", "-ia.npy")
        self.assertIn("made up values for 1 of 2 arguments", self.errors)
        median, low, high = map(float, re.match(r"median +(\S+) \w+\nspread +(\S+) to (\S+)", text).groups())
        self.assertTrue(0 < low <= median <= high, text)
        self.write("graph.mlir", SYMBOLIC)
        self.refused("bench", "graph.mlir", saying="--shape")
