"""Fills a folder with a starting corpus for each fuzz target, from the other tests:  make_seeds.py FOLDER"""

import gzip
import runpy
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
SOURCES = {
    "stablehlo": "front/cases/*.mlir",
    "hlo": "front/cases/*.hlo",
    "ir": "**/*.kir",
    "arrays": "arrays/samples/*",
    "streams": "arrays/samples/*.npz",
}


def without_comments(graph: bytes) -> bytes:
    return b"".join(line for line in graph.splitlines(keepends=True) if not line.startswith(b"//")).lstrip()


def write_records(folder: Path) -> None:
    wire = runpy.run_path(str(TESTS.parent / "docs/examples/sparse_regression/tfrecord.py"))
    example = wire["example"](
        table=wire["float_list"]([0.5, 2]), i=wire["int64_list"]([1, -2, 300]), s=wire["bytes_list"](b"ab")
    )
    records = wire["record"](example) * 3
    for name, seed in {"example": example, "records": records, "records.gz": gzip.compress(records)}.items():
        (folder / name).write_bytes(seed)


def main(folder: Path) -> None:
    for target, pattern in SOURCES.items():
        (folder / target).mkdir(parents=True, exist_ok=True)
        for path in TESTS.glob(pattern):
            data = path.read_bytes()
            seeds = [data] if path.suffix in (".npy", ".npz") else map(without_comments, data.split(b"// -----\n"))
            for number, seed in enumerate(seeds):
                (folder / target / f"{path.name}.{number}").write_bytes(seed)
    write_records(folder / "streams")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
