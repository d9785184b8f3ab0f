"""The command line that the benchmark scripts share."""

import argparse
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from library import ROOT, KilnError

Part = Callable[[argparse.Namespace, Path], None]


def runnable(command: str) -> str:
    if not shutil.which(command):
        raise argparse.ArgumentTypeError(f"cannot run {command}: build it, or name another")
    return command


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def add_kiln_option(parser: argparse.ArgumentParser) -> None:
    default = str(ROOT / "build/bin/kiln")
    parser.add_argument("--kiln", type=runnable, default=default, help="the command (default: build/bin/kiln)")


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    add_kiln_option(parser)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the files that it makes there")
    return parser


@contextmanager
def work_folder(keep: Path | None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        yield folder


def run_parts(parser: argparse.ArgumentParser, parts: Sequence[Part]) -> int:
    """Returns the exit status."""
    parser.add_argument("--only", choices=[part.__name__ for part in parts], help="one part (default: all)")
    options = parser.parse_args()
    status = 0
    with work_folder(options.keep) as folder:
        for part in parts:
            try:
                if options.only in (None, part.__name__):
                    part(options, folder)
            except KilnError as error:
                print(f"{part.__name__} FAILED: {error}")
                status = 1
    return status
