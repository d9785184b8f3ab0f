# mypy: warn-unused-ignores
"""What a user's type checker must make of the package. It is checked, and never run."""

from pathlib import Path
from typing import assert_type

import kiln


@kiln.jit
def scale(x: float, factor: float) -> float:
    return x * factor


@kiln.jit(static_argnames="count")
def powers(x: float, count: int) -> list[float]:
    return [x**power for power in range(count)]


assert_type(scale(1.0, 2.0), float)
assert_type(powers(2.0, count=3), list[float])
scale(1.0, "twice")  # type: ignore[arg-type]
assert_type(kiln.export(scale, 1.0, 2.0, path=Path("scale.mlir")), str)
assert_type(kiln.compile("scale.mlir"), kiln.Function)
assert_type(kiln.compile(scale.lower(1.0, 2.0)).function, kiln.Function)
assert_type(kiln.load("libscale.so").library["main"].results[0], kiln.TensorInfo)
