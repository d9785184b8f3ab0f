"""NumPy's files as a source, and shards of every kind."""

import gzip
import io
import os
import resource

import numpy as np
from streams import StreamTest, accumulator, echo, records, table, wire

ROWS = table(20_000, 6).reshape(-1, 2, 3)


class Arrays(StreamTest):
    def test_every_way_to_save_an_array(self):
        forms = {
            "as it is": ROWS,
            "wider": ROWS.astype(np.int64),
            "floats": ROWS.astype(np.float16),
            "big-endian": ROWS.astype(">i4"),
            "Fortran": np.asfortranarray(ROWS),
            "all at once": np.asfortranarray(ROWS.astype(">f8")),
        }
        # Columns that nobody feeds may be anything. The first one's length moves the others off their alignment.
        others = {"a": np.zeros(1, np.uint8), "names": np.array(["some"]), "objects": np.array([{}])}
        for name, array in forms.items():
            self.save("x.npy", array)
            np.savez(self.folder / "stored.npz", **others, x=array)
            np.savez_compressed(self.folder / "deflated.npz", **others, x=array)
            with self.subTest(name):
                found = self.stream(
                    echo("?x2x3xi32"), "--data x.npy stored.npz deflated.npz --feed arg0=x --batch 3000"
                )
                self.assert_results(found, np.concatenate([ROWS] * 3).reshape(20, 3000, 2, 3))

    def test_an_archive_from_a_pipe(self):
        np.savez_compressed(archive := io.BytesIO(), x=ROWS)
        line = "--data - --feed arg0=x --batch 5000 --epochs 2"
        found = self.stream(echo("?x2x3xi32"), line, input=archive.getvalue())
        self.assert_results(found, np.concatenate([ROWS] * 2).reshape(8, 5000, 2, 3))

    def test_batches_straddle_shards_of_every_kind(self):
        rows = table(24)
        self.put("0", records(rows[:3]))
        self.save("x.npy", rows[3:4])
        self.put("empty", b"")
        np.savez(self.folder / "empty.npz", x=rows[:0])
        np.savez_compressed(self.folder / "none.npz", x=rows[:0])
        self.put("1.gz", gzip.compress(records(rows[4:13])))
        np.savez(self.folder / "2.npz", x=rows[13:])
        for prefetch in 0, 1, 5:
            line = (
                f"--data 0 x.npy empty empty.npz --data none.npz 1.gz 2.npz empty --feed arg0=x --prefetch {prefetch}"
            )
            self.assert_results(self.stream(echo("?x2xi32"), f"{line} --batch 4"), rows.reshape(6, 4, 2))

    def test_columns_lie_side_by_side_in_any_order(self):
        x, y = table(10), np.arange(10, dtype=np.float32)
        for name, part in ("a", slice(3)), ("b", slice(3, None)):
            (self.folder / name).mkdir()
            self.save(f"{name}/x.npy", x[part])
            self.save(f"{name}/y.npy", y[part])
        np.savez(self.folder / "y.npz", y=y[3:])
        for files in "a/x.npy a/y.npy b/y.npy b/x.npy", "a/x.npy b/x.npy a/y.npy y.npz zero.npy":
            found = self.stream(echo("?x2xi32", "?xf32"), f"--data {files} --feed arg0=x arg1=y --batch 5")
            self.assert_results(found, x.reshape(2, 5, 2), y.reshape(2, 5))
        self.assertIn("zero.npy is skipped", self.errors)

    def test_more_shards_than_descriptors(self):
        rows = table(100)
        for i in range(100):
            np.savez(self.folder / f"{i}.npz", x=rows[i : i + 1])
        line = f"--feed arg0=x --batch 10 --data {' '.join(f'{i}.npz' for i in range(100))}"
        found = self.stream(
            echo("?x2xi32"), line, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))
        )
        self.assert_results(found, rows.reshape(10, 10, 2))

    def peak_megabytes(self, file):
        with self.start(
            "stream", accumulator("?"), *f"--data {file} --batch 1000 --feed x=x -i zero.npy".split()
        ) as kiln:
            _, status, usage = os.wait4(kiln.pid, 0)
        self.assertEqual(status, 0)
        return usage.ru_maxrss / 1000

    def test_memory_does_not_grow_with_the_files(self):
        record = wire.record(wire.example(x=wire.int64_list([1]), pad=wire.bytes_list(bytes(100_000))))
        self.put("small", record)
        self.put("large.gz", gzip.compress(record * 10) * 100)
        np.lib.format.open_memmap(self.folder / "x.npy", "w+", np.int32, (12_500_000, 2))
        np.savez_compressed(self.folder / "large.npz", x=np.broadcast_to(np.int64(0), (6_250_000, 2)))
        small = self.peak_megabytes("small")
        for file in "large.gz", "x.npy", "large.npz":
            self.assertLess(self.peak_megabytes(file), small + 30, f"{file} holds 100 MB")

    def test_wrong_columns(self):
        x, y = table(10), np.zeros(10, np.float32)
        too_large = x.astype(np.int64)
        too_large[7, 1] = -(2**31) - 1
        for columns, saying in [
            ({"x": x, "z": y}, "column 'y': it is missing; found 'x', 'z'"),
            ({"z": y}, "column 'y': it is missing; found 'z'"),
            ({"x": x, "y": y[:5]}, "column 'y': it has 5 rows, but 'x' of bad.npz has 10"),
            ({"x": table(10, 3), "y": y}, r"column 'x': arg0 takes rows of the shape \[2\], but .* is \[10,3\]"),
            ({"x": x, "y": y[0]}, r"column 'y': arg1 takes rows of the shape \[\], but the array's shape is \[\]"),
            ({"x": x, "y": y + 1j}, "column 'y': cannot convert complex64 to f32"),
            ({"x": x, "y": y.astype(str)}, "column 'y': expected bools, integers"),
            ({"x": too_large, "y": y}, "column 'x': row 7: the value -2147483649 does not fit i32"),
            ({"x": x, "y": np.array([0] * 9 + [1e39])}, "column 'y': row 9: the value .* does not fit f32"),
        ]:
            np.savez(self.folder / "good.npz", x=x, y=y)
            for save in np.savez, np.savez_compressed:
                with self.subTest(saying):
                    save(self.folder / "bad.npz", **columns)
                    line = "--data good.npz bad.npz --feed arg0=x arg1=y --batch 5"
                    self.stream_refused(echo("?x2xi32", "?xf32"), line, f"bad.npz: {saying}")

    def test_damaged_and_absent_files(self):
        self.save("x.npy", table(1000))
        os.truncate(self.folder / "x.npy", 1000)
        self.put("empty.npy", b"")
        for name, save in ("stored.npz", np.savez), ("deflated.npz", np.savez_compressed):
            save(archive := io.BytesIO(), x=table(1000))
            contents = bytearray(archive.getvalue())
            self.put(f"cut-{name}", contents[:-30])
            contents[len(contents) // 2] ^= 1
            self.put(name, contents)
        for file, saying in {
            "x.npy": "x.npy: column 'x': the array is truncated",
            "empty.npy": "empty.npy: .*it is empty",
            "stored.npz": "stored.npz: column 'x': .*the checksum is wrong",
            "deflated.npz": "deflated.npz: column 'x': .*(damaged|corrupt)",
            "cut-stored.npz": "cut-stored.npz: .*truncated",
            "absent": "absent: cannot open it",
            ".": r"\.: cannot read it: Is a directory",
            "zero.npy": "no file gives the column 'x'",
        }.items():
            with self.subTest(file):
                self.stream_refused(echo("?x2xi32"), f"--data {file} --feed arg0=x --batch 100", saying)

    def test_arrays_that_were_appended_to_one_file_are_not_lost_in_silence(self):
        with open(self.folder / "x.npy", "wb") as file:
            np.save(file, table(4))
            np.save(file, table(4))
        self.stream_refused(echo("4x2xi32"), "--data x.npy --batch 4 --feed arg0=x", "x.npy: .*a second array follows")
