"""The workloads to race: the project's own, or those of a bench folder. Needs JAX."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jax
from xla import Program

from .cases import import_from

BENCH_FILES = "registry.py", "workloads.py"


def build(workload: Any, reseed: Callable[[int], None] | None) -> Program:
    jax.config.update("jax_enable_x64", workload.x64)
    if reseed:
        reseed(0)
    return workload.build()


def find_programs(bench: Path | None) -> dict[str, Callable[[], Program]]:
    """By group and name. Building one sets JAX to its precision."""
    if bench:
        import_from(bench, "workloads")
        registry = import_from(bench, "registry")
        workloads, reseed = registry.WORKLOADS, registry.reseed
    else:
        workloads, reseed = import_from(Path(__file__).parents[1], "workloads").WORKLOADS, None
    return {f"{workload.group}/{workload.name}": partial(build, workload, reseed) for workload in workloads}
