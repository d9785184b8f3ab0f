"""What a call from Python costs, beyond the same call from C."""

import argparse
import re
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import kiln
import numpy as np
from script import make_parser, run_parts
from timing import median_seconds

BATCH, TURNS = 100, 1000
TENSOR = "tensor<4xf32>"


def batch_of(call: Callable[[], object]) -> list[float]:
    """Reading the clock would take a tenth of one call."""
    start = time.perf_counter()
    for _ in range(BATCH):
        call()
    return [(time.perf_counter() - start) / BATCH]


def microseconds(calls: dict[str, Callable[[], object]]) -> dict[str, float]:
    seconds = median_seconds({name: partial(batch_of, call) for name, call in calls.items()}, TURNS)
    return {name: 1e6 * value for name, value in seconds.items()}


def sums(arguments: int, results: int) -> str:
    """A graph in which each result adds an argument to the last one."""
    parameters = ", ".join(f"%a{i}: {TENSOR}" for i in range(arguments))
    body = "".join(f"%r{i} = stablehlo.add %a{i}, %a{arguments - 1} : {TENSOR}\n" for i in range(results))
    names, types = ", ".join(f"%r{i}" for i in range(results)), ", ".join([TENSOR] * results)
    return f"func.func @main({parameters}) -> ({types}) {{\n{body}return {names} : {types}\n}}"


def microseconds_from_c(command: str, library: Path) -> float:
    report = subprocess.run([command, "bench", library, "--seconds=0.2"], capture_output=True, text=True, check=True)
    found = re.search(r"([\d.]+) (ns|us)", report.stdout)
    assert found, report.stdout
    return float(found[1]) / (1000 if found[2] == "ns" else 1)


def load(options: argparse.Namespace, folder: Path) -> None:
    print("arguments  results   from C   new results   with out   (microseconds; all arrays are f32[4])")
    for arguments, results in (1, 1), (2, 1), (4, 2), (8, 4):
        library = folder / f"libsums{arguments}.so"
        function = kiln.compile(sums(arguments, results), output=library)
        arrays = [np.full(4, i + 1, np.float32) for i in range(arguments)]
        out = tuple(np.zeros(4, np.float32) for _ in range(results))
        times = microseconds({"new": partial(function, *arrays), "out": partial(function, *arrays, out=out)})
        np.testing.assert_array_equal(out[0], arrays[0] + arrays[-1])
        native = microseconds_from_c(options.kiln, library)
        print(f"{arguments:9} {results:8} {native:8.2f} {times['new']:13.2f} {times['out']:10.2f}")


def jit(options: argparse.Namespace, folder: Path) -> None:
    import jax

    def add(x: Any, y: Any) -> Any:
        return x + y

    x = jax.numpy.arange(4.0)
    ours, theirs = kiln.jit(add, cache=False), jax.jit(add)
    np.testing.assert_array_equal(ours(x, x), theirs(x, x))
    calls: dict[str, Callable[[], object]] = {
        "kiln.jit": lambda: ours(x, x).block_until_ready(),
        "jax.jit": lambda: theirs(x, x).block_until_ready(),
        "kiln.load on JAX's arrays": partial(kiln.compile(sums(2, 1), cache=False), x, x),
    }
    for name, value in microseconds(calls).items():
        print(f"{name:26} {value:6.2f} microseconds")


if __name__ == "__main__":
    sys.exit(run_parts(make_parser(__doc__), [load, jit]))
