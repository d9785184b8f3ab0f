"""Checks and times one workload beside XLA. Importing this starts JAX."""

import os
from pathlib import Path

# XLA would take most of the device's memory at once. Its CPU back end gives the right results.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.pop("JAX_PLATFORMS", None)

import jax  # noqa: E402
import numpy as np  # noqa: E402
from library import KilnError, check_results  # noqa: E402
from timing import TURN_SECONDS, median_seconds, turn_of  # noqa: E402

from .device import DeviceCall  # noqa: E402
from .programs import BENCH_FILES, find_programs  # noqa: E402

# kiln never narrows a product to TF32, so neither may its rival.
jax.config.update("jax_default_matmul_precision", "highest")


def flat(tree: object) -> list[np.ndarray]:
    return [np.asarray(leaf) for leaf in jax.tree.leaves(tree)]


def agrees(found: list[np.ndarray], expected: list[np.ndarray]) -> bool:
    try:
        check_results(found, expected)
    except KilnError:
        return False
    return True


def race(name: str, library: Path, given: Path, turns: int) -> dict[str, float]:
    """Gives the seconds of XLA, of kiln, and of kiln by the device's events."""
    function, arguments = find_programs(given if (given / BENCH_FILES[0]).exists() else None)[name]()
    jitted = jax.jit(function, keep_unused=True)
    on_host = jax.device_put(arguments, jax.devices("cpu")[0])
    expected = flat(jitted(*on_host))
    on_device = jax.device_put(arguments, jax.devices()[0])
    executable = jitted.lower(*on_device).compile()

    call = DeviceCall(library, flat(on_host))
    call.move_to_device()

    def check() -> None:
        results = call.device_results()
        try:
            check_results(results, expected)
        except KilnError as error:
            if agrees(flat(executable(*on_device)), expected):
                raise
            raise KilnError(f"{error}; XLA's own results on the GPU differ from those on the CPU too") from None

    check()
    seconds = {}
    if turns:
        rivals = {"xla": lambda: jax.block_until_ready(executable(*on_device)), "kiln": call.call_and_wait}
        seconds = median_seconds({name: turn_of(rival) for name, rival in rivals.items()}, turns)
        seconds["events"] = call.device_seconds(1 + int(TURN_SECONDS / seconds["kiln"]))
        check()
    call.close()
    return seconds


def describe_rival() -> str:
    device = jax.devices()[0]
    warning = "" if device.platform == "gpu" else ". JAX FINDS NO GPU, SO THESE TIMES COMPARE NOTHING"
    return f"JAX {jax.__version__} on {device.device_kind}{warning}"
