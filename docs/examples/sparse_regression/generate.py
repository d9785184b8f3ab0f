"""Writes sparse rows as rows.tfrecord and as rows.npz, and the first weights as start.npz.  generate.py [ROWS]"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tfrecord import bytes_list, example, float_list, int64_list, record

FEATURES, ROW_LENGTH, BATCH, RATE = 164_000, 20, 1000, 0.5

Rows = dict[str, np.ndarray]


def make_rows(count: int, shortest: int) -> Rows:
    """Each row has from `shortest` to 20 features and then zeros. Its label follows from weights that are not told."""
    random = np.random.default_rng(0)
    is_present = np.arange(ROW_LENGTH) < random.integers(shortest, ROW_LENGTH + 1, (count, 1))
    # As with words, a few features are common and most are rare.
    ranks = (FEATURES ** random.random((count, ROW_LENGTH))).astype(int) - 1
    indices = random.permutation(FEATURES).astype(np.int32)[ranks] * is_present
    values = random.uniform(0.5, 1.5, indices.shape).astype(np.float32) * is_present
    label = (random.standard_normal(FEATURES)[indices] * values).sum(axis=1) > 0
    return {"indices": indices, "values": values, "label": label}


def examples(rows: Rows) -> Iterator[bytes]:
    """Records hold only the features that are present, and a name that the training has no use for."""
    for number, length in enumerate(np.count_nonzero(rows["values"], axis=1).tolist()):
        yield example(
            name=bytes_list(b"row %d" % number),
            indices=int64_list(rows["indices"][number, :length].tolist()),
            values=float_list(rows["values"][number, :length].tolist()),
            label=int64_list([int(rows["label"][number])]),
        )


def write_start(path: Path) -> None:
    np.savez(path, weights=np.zeros(FEATURES, np.float32), bias=np.float32(0))


if __name__ == "__main__":
    rows = make_rows(int(sys.argv[1]) if sys.argv[1:] else 20_000, shortest=10)
    np.savez("rows.npz", indices=rows["indices"], values=rows["values"], label=rows["label"])
    with open("rows.tfrecord", "wb") as file:
        file.writelines(map(record, examples(rows)))
    write_start(Path("start.npz"))
