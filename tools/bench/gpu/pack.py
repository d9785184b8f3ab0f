"""Compiles graphs for CUDA, and packs them with their right results and a runner into a new folder.

On a machine with a GPU, NumPy and JAX, `python3 FOLDER/check.py` then checks the results and races XLA.
"""

import argparse
import importlib.util
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from library import ROOT, KilnError, compile_graph
from script import add_kiln_option, pattern

from .archive import GIVEN, Writer
from .cases import CORPUS_MODULE, Case, corpus_cases, own_cases

MOST_BYTES = 50_000_000
# The runner keeps the layout of the checkout, where workloads look for the examples.
RUNNER_FILES = "tools/bench/**/*.py", "docs/examples/*/export.py"
LAUNCHER = """import importlib.util
import sys
from pathlib import Path

if sys.version_info < (3, 10) or not importlib.util.find_spec("numpy"):
    sys.exit("error: this needs Python 3.10 or later, with NumPy")
sys.dont_write_bytecode = True
sys.path[0] = str(Path(__file__).resolve().parent / "tools/bench")
from gpu.check import main

sys.exit(main())
"""


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/gpu-check", description=__doc__)
    parser.add_argument("folder", type=Path, help="it must not exist")
    add_kiln_option(parser)
    parser.add_argument("--corpus", type=Path, metavar="FOLDER", help="take its cases, not the project's own")
    parser.add_argument("--bench", type=Path, metavar="FOLDER", help="take its workloads, not the project's own")
    parser.add_argument("--only", choices=["cases", "workloads"], help="one of the two (default: both)")
    parser.add_argument("--match", type=pattern, default="", metavar="REGEX", help="only those with such a name")
    parser.add_argument("--gpu-arch", metavar="sm_NN", help="as for kiln compile")
    options = parser.parse_args()
    if options.folder.exists():
        parser.error(f"{options.folder} exists already")
    if options.only != "cases" and not importlib.util.find_spec("jax"):
        parser.error("the workloads need JAX: set PYTHON to a Python that has it, or give --only cases")
    return options


def copy_file(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def exported_workloads(options: argparse.Namespace, folder: Path) -> Iterator[Case]:
    """Their arguments are large, so the runner builds them anew, and asks XLA for the results."""
    os.environ["JAX_PLATFORMS"] = "cpu"
    from xla import export

    from .programs import BENCH_FILES, find_programs

    for name in BENCH_FILES if options.bench else ():
        copy_file(options.bench / name, folder / GIVEN / name)
    for name, build in find_programs(options.bench).items():
        if options.match.search(name):
            yield Case(name, export(build())[0])


def chosen_cases(options: argparse.Namespace, folder: Path) -> Iterator[Case]:
    if not options.corpus:
        return own_cases(options.match)
    copy_file(options.corpus / f"{CORPUS_MODULE}.py", folder / GIVEN / f"{CORPUS_MODULE}.py")
    return corpus_cases(options.corpus, options.match)


def compile_case(options: argparse.Namespace, case: Case) -> tuple[Case, bytes | KilnError]:
    flags = ["--target", "cuda", *case.flags, *(["--gpu-arch", options.gpu_arch] if options.gpu_arch else [])]
    with tempfile.TemporaryDirectory() as scratch:
        try:
            return case, compile_graph(options.kiln, case.text, Path(scratch), "graph", flags).read_bytes()
        except KilnError as error:
            return case, error


def add_all(writer: Writer, kind: str, cases: Iterable[Case], options: argparse.Namespace) -> None:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for case, outcome in pool.map(partial(compile_case, options), cases):
            if isinstance(outcome, KilnError):
                print(f"FAILED {case.name}: {outcome}", flush=True)
                writer.failures[case.name] = str(outcome)
            else:
                writer.add(kind, case, outcome)


def pack(options: argparse.Namespace, folder: Path) -> int:
    """Gives the number of graphs that did not compile."""
    for source in (path for files in RUNNER_FILES for path in ROOT.glob(files)):
        copy_file(source, folder / source.relative_to(ROOT))
    (folder / "check.py").write_text(LAUNCHER)
    writer = Writer(folder)
    if options.only != "workloads":
        add_all(writer, "cases", chosen_cases(options, folder), options)
    if options.only != "cases":
        add_all(writer, "workloads", exported_workloads(options, folder), options)
    count = writer.close()
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    if count == 0:
        raise KilnError("there is no library to pack")
    if size >= MOST_BYTES:
        raise KilnError(f"the folder would take {size / 1e6:.0f} MB, which is over {MOST_BYTES / 1e6:.0f}: use --match")
    folder.rename(options.folder)
    print(f"{count} libraries in {size / 1e6:.1f} MB; {len(writer.failures)} graphs did not compile")
    print(f"On the machine with a GPU: python3 {shlex.quote(str(options.folder / 'check.py'))}")
    return len(writer.failures)


def main() -> int:
    options = parse_options()
    try:
        with tempfile.TemporaryDirectory(dir=options.folder.parent) as scratch:
            return 1 if pack(options, Path(scratch) / "folder") else 0
    except (KilnError, OSError) as error:
        print(f"tools/gpu-check: error: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
