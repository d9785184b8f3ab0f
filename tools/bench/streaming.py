#!/usr/bin/env python3
"""Measures kiln stream beside tf.data on the two streaming examples, and checks all results. Needs TensorFlow."""

import os
import re
import runpy
import subprocess
import sys
import textwrap
import time
from argparse import Namespace
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from library import ROOT, KilnError, check_results, compile_graph
from script import make_parser, run_parts
from timing import PAUSE_SECONDS, median_seconds

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
import tensorflow as tf  # noqa: E402

SPARSE, ACCELEROMETER = ROOT / "docs/examples/sparse_regression", ROOT / "docs/examples/accelerometer"
PASS_ALONE = "kiln, the pass alone"

Pass = Callable[[], list[np.ndarray]]


class Stream:
    """The whole command: starting, compiling if it is given a graph, the pass and saving."""

    def __init__(self, kiln: str, step: Path, folder: Path, words: Sequence[str | Path]) -> None:
        self.output = folder / "output.npz"
        self.command = [kiln, "stream", step, *words, "-o", self.output]
        self.summary = ""

    def __call__(self) -> list[np.ndarray]:
        outcome = subprocess.run(self.command, stderr=subprocess.PIPE, text=True)
        self.summary = outcome.stderr
        if outcome.returncode != 0:
            raise KilnError(self.summary)
        return list(np.load(self.output).values())

    def time_pass_alone(self) -> list[float]:
        """By kiln's own summary, from opening the files to the last step. That is what is timed of its rivals."""
        time_pass(self)
        number, unit = re.findall(r"steps? took ([\d.]+) (\w+)", self.summary)[0]
        return [float(number) * {"s": 1, "ms": 1e-3, "us": 1e-6}[unit]]

    def peak_megabytes(self) -> tuple[float, float]:
        """Apart from mapped files, and with them. The kernel keeps no peak of the first, so it is sampled."""
        peaks = {"RssAnon": 0, "VmHWM": 0}
        with subprocess.Popen(self.command, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None:
                status = Path(f"/proc/{process.pid}/status").read_text()
                for key, kilobytes in re.findall(r"(RssAnon|VmHWM):\s*(\d+)", status):
                    peaks[key] = max(peaks[key], int(kilobytes))
                time.sleep(0.001)
        return peaks["RssAnon"] * 1.024e-3, peaks["VmHWM"] * 1.024e-3


def kiln_streams(kiln: str, graph: Path, folder: Path, *words: str | Path) -> dict[str, Stream]:
    library = compile_graph(kiln, graph.read_text(), folder, graph.stem)
    return {"kiln": Stream(kiln, library, folder, words), "kiln, compiling too": Stream(kiln, graph, folder, words)}


def report(streams: Mapping[str, Stream]) -> None:
    for name, stream in streams.items():
        own, whole = stream.peak_megabytes()
        print(f"  {name}: a peak of {own:.0f} MB, or {whole:.0f} MB with mapped files and libraries")
    print(textwrap.indent(streams["kiln"].summary, "  "), flush=True)


def time_pass(run: Pass) -> list[float]:
    time.sleep(PAUSE_SECONDS)
    start = time.perf_counter()
    run()
    return [time.perf_counter() - start]


def race(kiln: Mapping[str, Stream], others: Mapping[str, Pass], expected: list[np.ndarray], turns: int) -> None:
    """Prints each rival's time for a step. A rival may stop early, and its last result has a row for each step."""
    # The references are worked out in double precision, and all rivals compute in single.
    expected = [array.astype(np.float32) for array in expected]
    rivals: dict[str, Pass] = {**kiln, **others}
    steps = {}
    for name, run in rivals.items():
        results = run()
        steps[name] = len(results[-1])
        try:
            check_results(results, [*expected[:-1], expected[-1][: steps[name]]])
        except KilnError as error:
            raise KilnError(f"{name}: {error}") from None
    steps[PASS_ALONE] = steps["kiln"]
    timed = {name: partial(time_pass, run) for name, run in rivals.items()}
    seconds = median_seconds({PASS_ALONE: kiln["kiln"].time_pass_alone, **timed}, turns)
    for name, taken in seconds.items():
        each, ours = taken / steps[name], seconds["kiln"] / steps["kiln"]
        print(f"  {name:<28}{steps[name]:>5} steps {taken:>8.3f} s {1e3 * each:>9.3f} ms a step {each / ours:>8.2f}x")
    report(kiln)


def tuned_pipeline(path: Path, example: dict[str, Any]) -> Pass:
    """Batch, then parse_example, then prefetch; the loop is one graph, and a step touches only the weights it uses."""
    length, rate = example["ROW_LENGTH"], example["RATE"]
    features = {
        "indices": tf.io.FixedLenFeature([length], tf.int64),
        "values": tf.io.FixedLenFeature([length], tf.float32),
        "label": tf.io.FixedLenFeature([], tf.int64),
    }
    records = tf.data.TFRecordDataset(str(path), buffer_size=8 << 20).batch(example["BATCH"])
    batches = records.map(lambda batch: tf.io.parse_example(batch, features), tf.data.AUTOTUNE)
    batches = batches.prefetch(tf.data.AUTOTUNE)
    weights, bias = tf.Variable(tf.zeros(example["FEATURES"])), tf.Variable(0.0)

    @tf.function
    def train() -> Any:
        weights.assign(tf.zeros_like(weights))
        bias.assign(0.0)
        losses = tf.TensorArray(tf.float32, 0, dynamic_size=True)
        for batch in batches:
            labels = tf.cast(batch["label"], tf.float32)
            logits = tf.reduce_sum(tf.gather(weights, batch["indices"]) * batch["values"], axis=1) + bias
            losses = losses.write(losses.size(), tf.reduce_mean(tf.nn.softplus(logits) - labels * logits))
            moves = rate * (tf.sigmoid(logits) - labels) / example["BATCH"]
            weights.scatter_sub(tf.IndexedSlices(moves[:, None] * batch["values"], batch["indices"]))
            bias.assign_sub(tf.reduce_sum(moves))
        return weights, bias, losses.stack()

    return lambda: [result.numpy() for result in train()]


def sparse(options: Namespace, folder: Path) -> None:
    sys.path.insert(0, str(SPARSE))
    example = runpy.run_path(str(SPARSE / "generate.py"))
    rows, path, start = (
        example["make_rows"](options.rows, example["ROW_LENGTH"]),
        folder / "rows.tfrecord",
        folder / "start.npz",
    )
    with tf.io.TFRecordWriter(str(path)) as writer:
        for record in example["examples"](rows):
            writer.write(record)
    example["write_start"](start)
    os.sync()

    print(f"Logistic regression over {options.rows:,} records, {path.stat().st_size / 1e6:.0f} MB")
    words = (
        f"--batch {example['BATCH']} --feed indices=indices values=values labels=label --carry out0=weights out1=bias"
    )
    kiln = kiln_streams(options.kiln, SPARSE / "step.mlir", folder, "--data", path, "-i", start, *words.split())
    expected = runpy.run_path(str(SPARSE / "check.py"))["train"](rows)
    race(kiln, {"tf.data, tuned": tuned_pipeline(path, example)}, expected, options.turns)


def accelerometer(options: Namespace, folder: Path) -> None:
    example = runpy.run_path(str(ACCELEROMETER / "generate.py"))
    path, batch = folder / "samples.npy", example["SAMPLES_A_MINUTE"]
    example["write_samples"](path, options.minutes)
    os.sync()

    def in_numpy(add_up: Callable[[np.ndarray], Any]) -> Pass:
        return lambda: [np.array([add_up(minute) for minute in np.load(path, mmap_mode="r").reshape(-1, batch, 3)])]

    # A few minutes are all that there is time for.
    samples = tf.data.Dataset.from_tensor_slices(np.load(path, mmap_mode="r")[: 4 * batch])
    minutes = samples.batch(batch).prefetch(tf.data.AUTOTUNE)
    ones = np.ones(batch, np.float32)
    kiln = kiln_streams(
        options.kiln, ACCELEROMETER / "sums.mlir", folder, "--data", path, f"--batch={batch}", "--feed=arg0=samples"
    )
    rivals: dict[str, Pass] = {
        "tf.data": lambda: [np.array([tf.reduce_sum(minute, axis=0) for minute in minutes])],
        # In float32 this one adds row by row, and is wrong in the third digit.
        "NumPy, x.sum(0, float64)": in_numpy(lambda x: x.sum(0, np.float64)),
        "NumPy, x[:, i].sum()": in_numpy(lambda x: [column.sum() for column in x.T]),
        "NumPy, ones @ x": in_numpy(lambda x: ones @ x),
    }
    print(f"Sums of {options.minutes} minutes of accelerometer samples, {path.stat().st_size / 1e6:.0f} MB")
    race(kiln, rivals, in_numpy(lambda x: [column.sum(dtype=np.float64) for column in x.T])(), options.turns)


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("--turns", type=int, default=5, help="how many each rival gets (default: 5)")
    parser.add_argument("--rows", type=int, default=860_000, help="of the regression (default: 860000)")
    parser.add_argument("--minutes", type=int, default=240, help="of samples, at 3.6 MB each (default: 240)")
    sys.exit(run_parts(parser, [sparse, accelerometer]))
