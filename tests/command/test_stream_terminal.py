"""A stream while it runs: the progress bar, Ctrl-C, and files that change under it."""

import fcntl
import json
import os
import pty
import re
import signal
import struct
import termios
import time

import numpy as np
from streams import StreamTest, accumulate, accumulator, records, table

ROWS = table(10)
LINE = "--feed x=x --carry out0=total -i zero.npy --batch 5"
FOR_EVER = f"--epochs {2**62}"

NAP = """
#include <unistd.h>
const char *nap(const void *call) { usleep(500000); return 0; }"""
NAPPING_STEP = """
func.func @main(%x: tensor<10x2xi32>) -> tensor<i32> {
  %0 = stablehlo.custom_call @nap(%x) : (tensor<10x2xi32>) -> tensor<i32>
  return %0 : tensor<i32>
}"""


class Terminal(StreamTest):
    def start_on_terminal(self, line, columns=80, kind="xterm"):
        self.environment["TERM"] = kind
        self.terminal, theirs = pty.openpty()
        self.addCleanup(os.close, self.terminal)
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        process = self.enterContext(self.start("stream", accumulator(5), *f"{LINE} {line}".split(), stderr=theirs))
        self.addCleanup(process.kill)
        os.close(theirs)
        self.shown = ""
        return process

    def read_until(self, pattern):
        while not re.search(pattern, self.shown):
            try:
                self.shown += os.read(self.terminal, 4096).decode()
            except OSError:
                self.fail(f"kiln ended without {pattern!r}: {self.shown!r}")

    def test_the_bar(self):
        self.save("x.npy", ROWS)
        self.put("rows", records(ROWS))
        for file, columns in ("x.npy", 80), ("rows", 60):
            process = self.start_on_terminal(f"--data {file}", columns)
            self.read_until(r"\A\r 50% \[#+-+\] 5 rows  [\d.]+[kM]? rows/s  \d+:\d\d left\x1b\[K")
            self.read_until(r"\r\x1b\[K10 rows in 2 steps")
            self.assertLess(self.shown.index("\x1b"), columns + 1)
            self.assertEqual(process.wait(), 0)

    def test_a_dumb_terminal_gets_no_bar(self):
        self.save("x.npy", ROWS)
        self.start_on_terminal("--data x.npy", kind="dumb")
        self.read_until(r"\A10 rows in 2 steps")

    def test_a_slow_pipe_is_said_to_hold_the_stream_back(self):
        process = self.start_on_terminal("--data -")
        process.stdin.write(records(ROWS[:5]))
        process.stdin.flush()
        self.read_until("5 rows")
        time.sleep(0.5)
        process.communicate(records(ROWS[5:]))
        self.read_until("held back by input")

    def test_a_slow_step_is_said_to_hold_the_stream_back(self):
        self.write("nap.c", NAP)
        self.cc("-c", "-fPIC", "nap.c")
        self.write("nap.mlir", NAPPING_STEP)
        self.save("x.npy", ROWS)
        self.stream("nap.mlir", "--custom-call nap --link nap.o --data x.npy --batch 10 --feed arg0=x")
        self.assertIn("held back by compute", self.errors)

    def test_an_interruption_saves_the_state_and_harms_nothing(self):
        self.save("x.npy", ROWS)
        self.put("out.npz", b"older")
        for number, name in (signal.SIGINT, "out.interrupted.npz"), (signal.SIGTERM, "out.interrupted-2.npz"):
            process = self.start_on_terminal(f"--data x.npy {FOR_EVER} -o out.npz --trace {name}.json")
            self.read_until("rows/s")
            # As `timeout` does.
            process.send_signal(number)
            process.send_signal(number)
            self.read_until(f"interrupted after (\\d+) steps?; the state so far is in {name}")
            self.assertEqual(process.wait(), 1)
            steps = int(re.findall(r"after (\d+)", self.shown)[0])
            self.assert_results(self.load(name), *accumulate(([ROWS[:5], ROWS[5:]] * steps)[:steps]))
            self.assertIn("traceEvents", json.loads((self.folder / f"{name}.json").read_text()))
        self.assertEqual((self.folder / "out.npz").read_bytes(), b"older")
        self.assertEqual(list(self.folder.glob(".*")), [])

    def test_an_interruption_ends_the_wait_for_a_silent_pipe(self):
        for prefetch in 0, 3:
            process = self.start_on_terminal(f"--data - --prefetch {prefetch}")
            process.stdin.write(records(ROWS[:7]))
            process.stdin.flush()
            self.read_until("5 rows .* so far")
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(), 1)
            self.assert_results(self.load("stream.interrupted.npz"), *accumulate([ROWS[:5]]))
            (self.folder / "stream.interrupted.npz").unlink()

    def test_a_file_that_shrinks(self):
        self.environment["ASAN_OPTIONS"] = "handle_sigbus=0"
        # It has no blocks on the disk, and would take minutes.
        with open(self.folder / "x.npy", "wb") as file:
            header = {"descr": "<i4", "fortran_order": False, "shape": (5 * 10**9, 2)}
            np.lib.format.write_array_header_1_0(file, header)
            file.truncate(file.tell() + 40 * 10**9)
        process = self.start_on_terminal("--data x.npy -o out.npz")
        self.read_until("rows/s")
        os.truncate(self.folder / "x.npy", 0)
        # ASan's warning about kiln's large stack may come between the two.
        self.read_until("(?s)error: .*x.npy.*: the file shrank")
        self.assertEqual(process.wait(), 1)
        self.assertEqual([*self.folder.glob("out*"), *self.folder.glob(".*")], [])
