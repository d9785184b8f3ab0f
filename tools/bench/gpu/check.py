"""Checks the libraries of this folder on the first GPU, and races the workloads against XLA."""

import argparse
import importlib
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from library import ROOT, KilnError
from script import pattern

from . import openblas
from .archive import GIVEN, Reader
from .cases import Case, judge
from .device import DeviceCall, open_device
from .worker import Worker

# The first call on the same arrays launches its kernels, the second records a CUDA graph and the third replays it.
CALLS = "launched", "recorded", "replayed"


def check_case(case: Case, library: Path, is_quick: bool) -> None:
    call = DeviceCall(library, case.arguments)
    how = "on host arrays"
    try:
        if not is_quick:
            judge(case, call.results(), ROOT / GIVEN)
        call.move_to_device()
        for how in CALLS[: 1 if is_quick else None]:  # noqa: B007
            judge(case, call.device_results(), ROOT / GIVEN)
    except KilnError as error:
        raise KilnError(f"{error} ({how})") from None
    call.close()


def with_jax(function: str, *arguments: object) -> Any:
    """Calls a function of race.py, which only a worker may import."""
    return getattr(importlib.import_module("gpu.race"), function)(*arguments)


class Checker:
    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self.worker = Worker(options.timeout)
        self._counts: Counter[str] = Counter()
        self._speed_ups: defaultdict[str, list[float]] = defaultdict(list)
        self._is_racing = False

    def note(self, outcome: str, name: str, reason: object) -> None:
        self._counts[outcome] += 1
        print(f"{outcome.upper()} {name}: {reason}", flush=True)

    def _race(self, name: str, library: Path) -> None:
        if not self._is_racing:
            self.worker.stop()  # JAX must find its own cuBLAS first.
            print(self.worker.run(with_jax, "describe_rival"))
            print(f"{'':36}{'XLA ms':>12}{'kiln ms':>12}{'speed-up':>12}{'events ms':>12}", flush=True)
            self._is_racing = True
        turns = 0 if self._options.quick else self._options.turns
        seconds = self.worker.run(with_jax, "race", name, library, ROOT / GIVEN, turns)
        if not seconds:
            print(f"{name:36}{'not timed':>12}", flush=True)
            return
        speed_up = seconds["xla"] / seconds["kiln"]
        self._speed_ups[name.partition("/")[0]].append(speed_up)
        xla, kiln, events = (f"{1e3 * seconds[key]:12.3f}" for key in ("xla", "kiln", "events"))
        print(f"{name:36}{xla}{kiln}{speed_up:11.2f}x{events}", flush=True)

    def check(self, kind: str, case: Case, library: Path) -> None:
        try:
            if kind == "cases":
                self.worker.run(check_case, case, library, self._options.quick)
            else:
                self._race(case.name, library)
            self._counts["passed"] += 1
        except KilnError as error:
            self.note("skipped" if f"{openblas.SONAME}: cannot open" in str(error) else "failed", case.name, error)

    def finish(self) -> bool:
        """Prints the totals, and gives whether all is well."""
        for group, values in self._speed_ups.items():
            print(f"{group}: geometric mean {geometric_mean(values):.2f}x, least {min(values):.2f}x")
        print(", ".join(f"{self._counts[outcome]} {outcome}" for outcome in ("passed", "failed", "skipped")))
        return self._counts["passed"] > 0 and self._counts["failed"] == 0


def check_all(checker: Checker, options: argparse.Namespace) -> bool:
    reader = Reader(ROOT)
    print(checker.worker.run(open_device), flush=True)
    for name, reason in reader.failures.items():
        if options.match.search(name):
            checker.note("failed", name, f"it did not compile: {reason}")
    with tempfile.TemporaryDirectory() as scratch:
        for number, (kind, case, data) in enumerate(reader):
            if options.only in (None, kind) and options.match.search(case.name):
                library = Path(scratch) / f"lib{number}.so"
                library.write_bytes(data)
                checker.check(kind, case, library)
                library.unlink()
    return checker.finish()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["cases", "workloads"], help="one of the two (default: both)")
    parser.add_argument("--match", type=pattern, default="", metavar="REGEX", help="only those with such a name")
    parser.add_argument("--quick", action="store_true", help="call each library once, and time nothing")
    parser.add_argument("--turns", type=int, default=5, help="how many each rival gets (default: 5)")
    parser.add_argument("--timeout", type=float, default=300, help="seconds for each library (default: 300)")
    options = parser.parse_args()
    checker = Checker(options)
    try:
        return 0 if check_all(checker, options) else 1
    except KilnError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    finally:
        checker.worker.stop()
