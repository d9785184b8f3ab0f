"""Graphs with their arguments and right results: where they come from, and how results are judged."""

import importlib
import re
import runpy
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

import numpy as np
from library import ROOT, KilnError

CORPUS_SUITES = "programs", "traps", "upstream"
CORPUS_MODULE = "cases"


@dataclass
class Case:
    name: str
    text: str
    arguments: list[np.ndarray] = field(default_factory=list)
    expected: list[np.ndarray] = field(default_factory=list)
    # What a corpus's own judge takes after each pair of results. The project's cases have none.
    rules: list[tuple[float, str]] | None = None
    flags: list[str] = field(default_factory=list)


def import_from(folder: Path, name: str) -> ModuleType:
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    return importlib.import_module(name)


def corpus_cases(corpus: Path, pattern: re.Pattern[str]) -> Iterator[Case]:
    reader = import_from(corpus, CORPUS_MODULE)
    for suite in CORPUS_SUITES:
        for path in sorted((corpus / suite).glob("*")):
            name = f"{suite}/{path.stem}"
            if pattern.search(name) and (path.is_dir() or path.suffix == ".mlir"):
                case = reader.load_folder(path) if path.is_dir() else reader.load_upstream(path)
                rules = [(tolerance, case.scale) for tolerance in case.tolerances]
                yield Case(name, case.text, case.inputs, case.expected, rules)


def own_cases(pattern: re.Pattern[str]) -> Iterator[Case]:
    """Each run with wanted results in tests/front/cases."""
    tests = runpy.run_path(str(ROOT / "tests/front/run_cases.py"))
    for path in sorted((ROOT / "tests/front/cases").iterdir()):
        line = 0
        for text in path.read_text().split("// -----\n"):
            arguments: dict[str, np.ndarray] = {}
            flags = [
                flag for kind, rest in tests["DIRECTIVE"].findall(text) if kind == "flags" for flag in rest.split()
            ]
            for match in tests["DIRECTIVE"].finditer(text):
                name = f"{path.name}:{line + len(text[: match.end()].splitlines())}"
                if match[1] == "given":
                    arguments = {}
                    exec(match[2], tests["NAMES"].copy(), arguments)
                elif match[1] == "want" and pattern.search(name):
                    with np.errstate(all="ignore"):
                        wanted = [np.asarray(value) for value in eval(f"[{match[2]}]", tests["NAMES"] | arguments)]
                    yield Case(name, text, [np.asarray(value) for value in arguments.values()], wanted, flags=flags)
            line += text.count("\n") + 1


def own_mismatch(found: np.ndarray, wanted: np.ndarray) -> str | None:
    if (found.dtype, found.shape) != (wanted.dtype, wanted.shape):
        return f"is {found.dtype}{list(found.shape)}, but must be {wanted.dtype}{list(wanted.shape)}"
    if wanted.dtype.kind in "fc":
        right = np.isclose(found, wanted, rtol=20 * float(np.finfo(wanted.dtype).eps), atol=0, equal_nan=True)
    else:
        right = found == wanted
    return None if np.all(right) else f"is wrong in {np.sum(~right)} of {wanted.size} elements"


def judge(case: Case, results: Sequence[np.ndarray], corpus: Path) -> None:
    for index, (found, wanted) in enumerate(zip(results, case.expected, strict=True)):
        if case.rules is None:
            problem = own_mismatch(found, wanted)
        else:
            problem = import_from(corpus, CORPUS_MODULE).mismatch(found, wanted, *case.rules[index])
        if problem:
            raise KilnError(f"out{index} {problem}")
