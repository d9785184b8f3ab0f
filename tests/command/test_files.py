"""Outputs appear whole or not at all, and the command never ends by a signal."""

import os
import resource
import signal
import time

import numpy as np
from commands import CommandTest
from graphs import LEFT, RIGHT, SUBTRACT

ENDLESS = """
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %0 = stablehlo.while(%y = %x) : tensor<f32>
  cond {
    %positive = stablehlo.compare EQ, %y, %y : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %positive : tensor<i1>
  } do {
    %z = stablehlo.cosine %y : tensor<f32>
    stablehlo.return %z : tensor<f32>
  }
  return %0 : tensor<f32>
}"""
INPUTS = "-ia.npy", "-ib.npy"


def limit(which, amount):
    return {"preexec_fn": lambda: resource.setrlimit(which, (amount, amount))}


class Files(CommandTest):
    def test_paths_with_spaces_and_a_depfile(self):
        (self.folder / "out put").mkdir()
        self.write("my $graph.mlir", SUBTRACT)
        output = self.kiln("compile", "my $graph.mlir", "-o", "out put/libmodel.so", "--depfile", "model.d")
        self.assertEqual(output + self.errors, "")
        self.assertEqual(sorted(os.listdir(self.folder / "out put")), ["libmodel.so", "model.h"])
        self.assertEqual((self.folder / "model.d").read_text(), "out\\ put/libmodel.so: my\\ $$graph.mlir\n")
        self.assert_results(self.results("out put/libmodel.so", *INPUTS), LEFT - RIGHT)

    def test_graphs_from_standard_input_and_from_windows(self):
        for encoding in "utf-8", "utf-8-sig", "utf-16":
            text = SUBTRACT.replace("\n", "\r\n").encode(encoding)
            self.assert_results(self.results("-", *INPUTS, input=text), LEFT - RIGHT)

    def test_the_same_input_gives_the_same_bytes(self):
        outputs = []
        for folder in "first", "second":
            (self.folder / folder).mkdir()
            self.kiln("compile", "graph.mlir", "-o", f"{folder}/libgraph.so")
            self.kiln("run", f"{folder}/libgraph.so", *INPUTS, "-o", f"{folder}/out.npz")
            outputs.append({path.name: path.read_bytes() for path in (self.folder / folder).iterdir()})
        self.assertEqual(len(outputs[0]), 3)
        self.assertEqual(*outputs)

    def test_missing_files_and_folders(self):
        self.refused("compile", "absent.mlir", "-olibx.so", saying="No such file")
        self.refused("compile", ".", "-olibx.so", saying="directory")
        self.refused("run", "absent.so", saying="absent.so")
        self.refused("compile", "graph.mlir", "-oabsent/libx.so", saying="absent/")
        self.refused("compile", "graph.mlir", "-olibx.so", "--depfile", "absent/x.d", saying="absent/x.d")
        self.refused("run", "graph.mlir", *INPUTS, "-oabsent/out.npz", saying="absent/out.npz")
        self.refused("opt", "graph.mlir", "-oabsent/x.kir", saying="absent/x.kir")

    def test_files_that_are_not_libraries(self):
        self.kiln("compile", "graph.mlir", "-olibgraph.so")
        whole = (self.folder / "libgraph.so").read_bytes()
        (self.folder / "libcut.so").write_bytes(whole[: len(whole) // 3])
        self.write("libtext.so", "not a library")
        self.write("other.c", "int other;")
        self.cc("-shared", "other.c", "-o", "libother.so")
        for name in "libcut.so", "libtext.so", "libother.so":
            with self.subTest(name):
                self.refused("run", name, saying=name)

    def test_older_outputs_survive_a_bad_graph(self):
        self.kiln("compile", "graph.mlir", "-olibgraph.so", "--depfile", "graph.d")
        self.write("bad.mlir", SUBTRACT.replace("%a, %b", "%a, %c"))
        self.refused("compile", "bad.mlir", "-olibgraph.so", "--depfile", "graph.d", saying="%c")
        self.assertRegex(self.errors, r"\Abad.mlir:3:\d+: error: .*\n.*stablehlo.subtract")

    def test_older_outputs_survive_a_full_disk(self):
        for name in "libgraph.so", "graph.h", "out.npz", "graph.kir":
            self.write(name, "older")
        full = limit(resource.RLIMIT_FSIZE, 64)
        self.refused("compile", "graph.mlir", "-olibgraph.so", saying="too large", **full)
        self.refused("run", "graph.mlir", "--interpret", *INPUTS, "-oout.npz", saying="too large", **full)
        self.refused("opt", "graph.mlir", "-ograph.kir", saying="too large", **full)

    def test_a_redirected_descriptor_is_written_to_and_not_replaced(self):
        text = self.kiln("opt", "graph.mlir")
        for name in "/dev/stdout", "/dev/stderr", "/dev/fd/1", "/dev/fd/{}", "/proc/self/fd/{}":
            self.write("log", "before\n")
            with self.subTest(name), open(self.folder / "log", "a") as log:
                streams = {"stderr" if name == "/dev/stderr" else "stdout": log, "pass_fds": [log.fileno()]}
                self.start("opt", "graph.mlir", "-o", name.format(log.fileno()), **streams).communicate()
                print("after", file=log, flush=True)
                self.assertEqual((self.folder / "log").read_text(), f"before\n{text}after\n")
        self.refused("opt", "graph.mlir", "-o/dev/fd/99", saying="cannot write /dev/fd/99")

    def test_notes_stay_out_of_an_output_when_standard_error_is_closed(self):
        self.kiln("run", "graph.mlir", *INPUTS, "--verify", "-oout.npy", preexec_fn=lambda: os.close(2))
        self.assert_results([np.load(self.folder / "out.npy")], LEFT - RIGHT)

    def test_results_may_replace_an_input_but_not_the_program(self):
        self.kiln("compile", "graph.mlir", "-olibgraph.so")
        for name in "graph.mlir", "libgraph.so":
            self.refused("run", name, *INPUTS, "-o", f"./{name}", saying=f"-o would overwrite {name}", status=2)
        self.kiln("run", "libgraph.so", *INPUTS, "-oa.npy")
        self.assert_results([np.load(self.folder / "a.npy")], LEFT - RIGHT)

    def test_a_full_standard_output(self):
        with open("/dev/full", "w") as full:
            self.refused("run", "graph.mlir", "--interpret", *INPUTS, saying="No space", stdout=full)

    def test_a_reader_that_has_gone(self):
        reading, writing = os.pipe()
        os.close(reading)
        self.kiln("opt", "graph.mlir", status=1, stdout=writing)
        os.close(writing)
        self.assertEqual(self.errors, "")

    def test_an_interrupt_leaves_nothing_behind(self):
        self.write("graph.mlir", ENDLESS)
        self.save("x.npy", LEFT[0, 0])
        self.write("out.npz", "older")
        before = self.files()
        for number in signal.SIGINT, signal.SIGTERM:
            heed = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
            with self.start("run", "graph.mlir", "-ix.npy", "-oout.npz", **heed) as process:
                while len(os.listdir(self.folder)) == len(before) and process.poll() is None:
                    time.sleep(0.01)
                process.send_signal(number)
                self.assertIn(b"interrupted", process.communicate()[1])
            self.assertEqual(process.returncode, 1)
            self.assertEqual(self.files(), before)

    def test_a_result_beyond_any_memory(self):
        tensor = f"tensor<{2**47}xi8>"
        self.write(
            "graph.mlir",
            f"func.func @main() -> {tensor} {{ %0 = stablehlo.iota dim = 0 : {tensor}\nreturn %0 : {tensor} }}",
        )
        self.environment["ASAN_OPTIONS"] = "allocator_may_return_null=1:log_path=stdout"
        self.refused("run", "graph.mlir", "--interpret", saying="out of memory")

    def test_deep_nesting_needs_no_large_stack_limit(self):
        body = "stablehlo.return %x : tensor<f32>"
        for level in range(150):
            branches = f"({{ {body} }}, {{ stablehlo.return %x : tensor<f32> }})"
            ending = "stablehlo.return" if level < 149 else "return"
            body = f'%v{level} = "stablehlo.if"(%p) {branches} : (tensor<i1>) -> tensor<f32>\n'
            body += f"{ending} %v{level} : tensor<f32>"
        self.write("graph.mlir", f"func.func @main(%p: tensor<i1>, %x: tensor<f32>) -> tensor<f32> {{ {body} }}")
        self.save("p.npy", True)
        self.save("x.npy", LEFT[1, 1])
        found = self.results("graph.mlir", "-ip.npy", "-ix.npy", **limit(resource.RLIMIT_STACK, 256 << 10))
        self.assert_results(found, LEFT[1, 1])
