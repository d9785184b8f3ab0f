"""What a stream does with its batches: carries, stacks, remainders and epochs."""

import json
import resource

import numpy as np
from graphs import SYMBOLIC, TRUNCATE
from streams import StreamTest, accumulate, accumulator, echo, library, records, table

ROWS = table(10)
LINE = "--data x.npy --feed x=x --carry out0=total -i zero.npy"

GROW = """
func.func @main(%seen: tensor<?xi32>, %x: tensor<2xi32>) -> tensor<?xi32> {
  %0 = stablehlo.concatenate %seen, %x, dim = 0 : (tensor<?xi32>, tensor<2xi32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}"""


class Steps(StreamTest):
    def setUp(self):
        super().setUp()
        self.save("x.npy", ROWS)
        self.put("rows", records(ROWS))

    def test_carried_and_stacked_results(self):
        self.assert_results(self.stream(accumulator(5), f"{LINE} --batch 5"), *accumulate([ROWS[:5], ROWS[5:]]))
        self.assertRegex(self.errors, r"\A10 rows in 2 steps took .*\nIt was held back by (input|compute): .*\n\Z")

    def test_results_are_printed_without_an_output(self):
        text = self.kiln("stream", "graph.mlir", *"--data a.npy --batch 2 --feed left=a -i b.npy".split())
        self.assertRegex(text, r"out0: f32\[1,2,3\] =\n\[\[\[-0.5 ")

    def test_carries_that_trade_places(self):
        self.save("one.npy", np.ones(2, np.int32))
        line = "--data x.npy --batch 2 --feed arg0=x --carry out1=arg2 out2=arg1 -i zero.npy -i one.npy"
        found = self.stream(echo("2x2xi32", "2xi32", "2xi32"), line)
        self.assert_results(found, ROWS.reshape(5, 2, 2), np.int32([0, 0]), np.int32([1, 1]))

    def test_a_carry_that_grows(self):
        self.save("x.npy", np.arange(100, dtype=np.int32))
        found = self.stream(library(GROW), "--data x.npy --batch 2 --feed arg1=x --carry out0=arg0 -i zero.npy")
        self.assert_results(found, np.int32([0, 0, *range(100)]))

    def test_each_epoch_ends_with_its_own_short_batch(self):
        batches = [ROWS[:4], ROWS[4:8], ROWS[8:]]
        for line in LINE, LINE.replace("x.npy", "rows"):
            self.assert_results(self.stream(accumulator("?"), f"{line} --batch 4 --epochs 3"), *accumulate(batches * 3))
            self.assert_results(self.stream(accumulator("?"), f"{line} --batch 99"), *accumulate([ROWS]))
            found = self.stream(accumulator("?"), f"{line} --batch 4 --epochs 3 --drop-remainder")
            self.assert_results(found, *accumulate(batches[:2] * 3))
            self.assertIn("dropped 6 rows", self.errors)

    def test_a_short_batch_that_the_step_does_not_take(self):
        saying = "the last batch has 2 of 4 rows.*--drop-remainder"
        self.stream_refused(accumulator(4), f"{LINE.replace('x.npy', 'rows')} --batch 4", saying)
        # Had any work been done, the first row would be the error.
        self.save("x.npy", ROWS + 0.5)
        self.stream_refused(accumulator(4), f"{LINE} --batch 4", saying)
        self.save("x.npy", np.zeros((5, 3), np.float32))
        self.stream_refused(library(SYMBOLIC), "--data x.npy --feed arg0=x arg1=x --batch 4", "has 1 of 4 rows")

    def test_no_rows(self):
        self.put("rows", b"")
        found = self.stream(accumulator(5), f"{LINE.replace('x.npy', 'rows')} --batch 5 --epochs {2**62}")
        self.assert_results(found, *accumulate([]))

    def test_steps_of_different_shapes_are_padded(self):
        found = self.stream(echo("?x2xi32"), "--data x.npy --feed arg0=x --batch 4")
        self.assert_results(found, np.pad(ROWS, ((0, 2), (0, 0))).reshape(3, 4, 2), np.int64([[4, 2], [4, 2], [2, 2]]))
        self.assertIn("see out0_shapes\n", self.errors)
        self.kiln("stream", echo("?x2xi32"), *"--data x.npy --feed arg0=x --batch 4 -o out.npy".split())
        self.assert_results([np.load(self.folder / "out.npy")], found[0])
        self.assertIn("only an .npz output holds", self.errors)

    def test_sizes_that_depend_on_the_data(self):
        graph = TRUNCATE.replace("%size: tensor<i32>", "%sizes: tensor<2xi32>").replace(
            "  %0 =",
            """  %first = stablehlo.slice %sizes [0:1] : (tensor<2xi32>) -> tensor<1xi32>
                 %size = stablehlo.reshape %first : (tensor<1xi32>) -> tensor<i32>
                 %0 =""",
        )
        x, sizes = table(6, 3).astype(np.float32) + 1, np.int32([1, 1, 2, 2, 0, 0])
        np.savez(self.folder / "data.npz", x=x, size=sizes)
        found = self.stream(library(graph), "--data data.npz --feed arg0=x arg1=size --batch 2")
        kept = x[:, :2] * (np.arange(2) < sizes[:, None])
        self.assert_results(found, kept.reshape(3, 2, 2), np.int64([[2, 1], [2, 2], [2, 0]]))

    def test_stacks_too_large_for_memory_go_to_a_file(self):
        rows = table(500_001)
        self.save("x.npy", rows)
        line = "--data x.npy --feed arg0=x --batch 50000"
        stacked, shapes = self.stream(echo("?x2xi32"), line)
        np.testing.assert_array_equal(stacked.reshape(-1, 2), np.pad(rows, ((0, 49_999), (0, 0))))
        self.assertEqual(shapes[-2:].tolist(), [[50_000, 2], [1, 2]])
        full_disk = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))}
        self.stream_refused(echo("?x2xi32"), line, "cannot write a temporary file", **full_disk)

    def test_an_output_resumes_the_stream(self):
        self.stream(accumulator(5), f"{LINE} --batch 5")
        total, _ = self.stream(accumulator(5), f"{LINE.replace('zero.npy', 'out.npz')} --batch 5")
        np.testing.assert_array_equal(total, accumulate([ROWS[:5], ROWS[5:]] * 2)[0])

    def test_the_trace_shows_input_and_steps_by_thread(self):
        self.stream(accumulator(5), f"{LINE.replace('x.npy', 'rows')} --batch 5 --trace trace.json")
        events = json.loads((self.folder / "trace.json").read_text())["traceEvents"]
        threads = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
        spans = [(event["name"], threads[event["tid"]] == "prefetch") for event in events if event["ph"] == "X"]
        self.assertLessEqual({("read", True), ("decode", True), ("wait for input", False)}, set(spans))
        self.assertEqual(spans.count(("call", False)), 2)
        self.assertIn("kernel", {event.get("cat") for event in events})

    def test_wrong_plans(self):
        self.save("three.npy", np.zeros(3, np.int32))
        for words, saying in {
            "--feed x=x": r"no feed or input gives arg0 \(total\): i32\[2\]",
            "--feed y=x -i zero.npy": r"no argument called 'y'; it has arg0 \(total\)",
            "--feed x=x arg1=x -i zero.npy": "arg1 is given twice",
            "--feed x=x -i zero.npy -i x=x.npy": "x is given twice",
            "--feed x=x total=x": r"a batch of 5 rows does not suit arg0",
            "--feed x=x -i x.npy": r"the input i32\[10,2\] does not suit arg0",
            "--feed x=x -i three.npy": "arg0",
            "--feed x=x -i zero.npy --carry out2=total": "no result called 'out2'",
            "--feed x=x -i zero.npy --carry out0=x": "x is both fed and carried",
            "--feed x=x -i zero.npy --carry out0=total out1=total": "total is in two carries",
        }.items():
            with self.subTest(words):
                self.stream_refused(accumulator(5), f"--data x.npy --batch 5 {words}", saying)
        line = "--data x.npy --batch 2 --feed arg0=x -i zero.npy -i zero.npy --carry out0=arg1"
        self.stream_refused(echo("2x2xi32", "2xi32", "2xi32"), line, r"cannot carry out0: i32\[2,2\] to arg1: i32\[2\]")
        line = f"{LINE.replace('x.npy', '-')} --batch 5 --epochs 2"
        self.stream_refused(accumulator(5), line, "a pipe can be read only once", input=records(ROWS))
