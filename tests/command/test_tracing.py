"""--trace and --profile."""

import json
import re
from collections import defaultdict
from decimal import Decimal

import numpy as np
from commands import CommandTest


def scan(rows, steps, place='"/home/someone/model.py"'):
    """A loop whose steps each take a dot and then a far cheaper sum."""
    x, v = f"tensor<{rows}x256xf32>", "tensor<256xf32>"
    return f"""
func.func @main(%x: {x}, %w: tensor<256x256xf32>) -> {x} {{
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %none = stablehlo.constant dense<0.0> : tensor<f32>
  %r:2 = stablehlo.while(%i = %zero, %h = %x) : tensor<i32>, {x}
  cond {{
    %n = stablehlo.constant dense<{steps}> : tensor<i32>
    %go = stablehlo.compare LT, %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  }} do {{
    %one = stablehlo.constant dense<1> : tensor<i32>
    %next = stablehlo.add %i, %one : tensor<i32>
    %d = stablehlo.dot_general %h, %w, contracting_dims = [1] x [0]
        : ({x}, tensor<256x256xf32>) -> {x} loc({place}:12:8)
    %m = stablehlo.reduce(%d init: %none) applies stablehlo.maximum across dimensions = [0]
        : ({x}, tensor<f32>) -> {v} loc({place}:13:8)
    %b = stablehlo.broadcast_in_dim %m, dims = [1] : ({v}) -> {x}
    %y = stablehlo.divide %d, %b : {x} loc({place}:14:8)
    stablehlo.return %next, %y : tensor<i32>, {x}
  }} loc({place}:10:4)
  return %r#1 : {x}
}}"""


class TracingTest(CommandTest):
    def write_scan(self, rows, steps, **options):
        self.write("scan.mlir", scan(rows, steps, **options))
        np.savez(self.folder / "in.npz", np.ones((rows, 256), np.float32), np.ones((256, 256), np.float32))

    def tracks(self):
        """Checks the trace against the format. Gives each track's events by name, with the names around them."""
        trace = json.loads((self.folder / "t.json").read_bytes().decode(), parse_float=Decimal)
        self.assertEqual(trace["otherData"], {"kiln_trace": 1, "lost_events": 0})
        names, events = {}, defaultdict(list)
        for event in trace["traceEvents"]:
            if event["ph"] == "X":
                self.assertGreaterEqual(min(event["ts"], event["dur"]), 0)
                events[names[event["pid"], event["tid"]]].append(event)
            elif event["name"] == "thread_name":
                names[event["pid"], event["tid"]] = event["args"]["name"]
        tracks = {name: defaultdict(list) for name in events}
        for name, track in events.items():
            self.assertEqual([event["ts"] for event in track], sorted(event["ts"] for event in track))
            around = []
            for event in track:
                around = [outer for outer in around if outer["ts"] + outer["dur"] > event["ts"]]
                for outer in around:
                    self.assertLessEqual(event["ts"] + event["dur"], outer["ts"] + outer["dur"])
                tracks[name][event["name"]].append(event | {"within": [outer["name"] for outer in around]})
                around.append(event)
        return tracks

    def test_a_tiny_library_reports_its_kernel_by_the_line_of_the_graph(self):
        self.kiln("compile", "graph.mlir", "-o", "libtiny.so")
        self.kiln("run", "libtiny.so", "-i", "a.npy", "-i", "b.npy", "--trace", "t.json")
        events = self.tracks()["kiln"]
        self.assertEqual(list(events), ["main", "sub at graph.mlir:3"])
        [kernel] = events["sub at graph.mlir:3"]
        self.assertEqual((kernel["cat"], kernel["args"]), ("kernel", {"runs": 1, "kernel": 1}))
        self.assertEqual(kernel["within"], ["main"])

    def test_the_kernels_of_a_loop_are_summed(self):
        self.write_scan(32, 1000)
        plain = self.results("scan.mlir", "-i", "in.npz")
        self.assert_results(self.results("scan.mlir", "-i", "in.npz", "--trace", "t.json"), *plain)
        events = self.tracks()["kiln"]
        self.assertLess(sum(map(len, events.values())), 10)
        for name in "dot at model.py:12", "reduce at model.py:13", "div at model.py:14":
            [kernel] = events[name]
            self.assertEqual((kernel["args"]["runs"], kernel["within"]), (1000, ["main", "loop at model.py:10"]))
        self.assertEqual(events["packing for dot at model.py:12"][0]["within"], ["main"])

    def test_workers_have_tracks_of_their_own(self):
        self.write_scan(128, 400)
        self.kiln("run", "scan.mlir", "-i", "in.npz", "--threads", "2", "--trace", "t.json")
        [dot] = self.tracks()["kiln: worker 1"]["dot at model.py:12"]
        self.assertEqual(dot["within"][0], "loop at model.py:10")

    def test_names_are_escaped(self):
        self.write_scan(32, 20, place=r'"a\22b\5Cc\0A\FF\C3\A9.py"')
        self.kiln("run", "scan.mlir", "-i", "in.npz", "--trace", "t.json")
        self.assertIn('dot at a"b\\c\n\ufffd\xe9.py:12', self.tracks()["kiln"])

    def test_bench_prints_a_profile_and_writes_a_trace(self):
        self.write_scan(32, 20)
        table = self.kiln("bench", "scan.mlir", "--seconds", "0.02", "--threads", "1", "--profile", "--trace", "t.json")
        self.assertRegex(table, r"(?s)median.*\n share +time +runs kernel\n")
        loop = re.search(r"([\d.]+)% +[\d.]+ .s +1 +\d+  loop at model.py:10\n", table)
        dot = re.search(r"([\d.]+)% +[\d.]+ .s +20 +(\d+)    dot at model.py:12\n", table)
        self.assertGreater(dot.start(), loop.start())
        self.assertLessEqual(float(dot[1]), float(loop[1]))
        events = self.tracks()["kiln"]
        self.assertEqual(len(events["main"]), len(events["dot at model.py:12"]))
        self.assertEqual(events["dot at model.py:12"][0]["args"]["kernel"], int(dot[2]))

    def test_small_kernels_get_no_marks(self):
        self.write_scan(32, 20)
        self.write("small.mlir", scan(2, 100000).replace("256", "4"))
        self.assertIn("kiln_trace_mark", self.kiln("compile", "scan.mlir", "--emit", "llvm", "-o", "-"))
        self.assertNotIn("kiln_trace_mark", self.kiln("compile", "small.mlir", "--emit", "llvm", "-o", "-"))
        unmarked = self.kiln("compile", "scan.mlir", "--emit", "llvm", "-o", "-", "--disable-pass", "mark")
        self.assertNotIn("kiln_trace", unmarked)

    def test_a_failure_leaves_an_older_trace_alone(self):
        self.write("t.json", "older")
        inputs = "-i", "a.npy", "-i", "b.npy"
        self.refused("run", "graph.mlir", *inputs, "--trace", "t.json", "-o", "/dev/full", saying="No space")
        self.refused("run", "graph.mlir", *inputs, "--trace", "no/t.json", "-o", "out.npz", saying="no/t.json")
        self.refused("bench", "graph.mlir", "--trace", "no/t.json", saying="no/t.json")

    def test_a_trace_replaces_no_other_file_of_the_command(self):
        words = "graph.mlir", "-i", "a.npy", "-i", "right=b.npy"
        for name in "graph.mlir", "a.npy", "b.npy", "out.npz":
            self.refused("run", *words, "-o", "out.npz", "--trace", name, saying=f"would overwrite {name}", status=2)
        self.refused("bench", *words, "--trace", "./a.npy", saying="would overwrite a.npy", status=2)

    def test_code_without_marks_gives_calls_alone(self):
        self.kiln("run", "graph.mlir", "-i", "a.npy", "-i", "b.npy", "--interpret", "--trace", "t.json")
        self.assertEqual(list(self.tracks()["kiln"]), ["main"])
        self.kiln("bench", "graph.mlir", "--disable-pass", "mark", "--seconds", "0.01", "--profile")
        self.assertIn("no profile: the library reported no kernels", self.errors)
