"""TFRecord files as a source: every legal encoding, and every kind of damage."""

import gzip
import struct
import zlib

import numpy as np
from streams import StreamTest, echo, records, table, wire

# One record by TensorFlow 2.22's own writer: x = [-1, 300], y = [0.5], name = "first".
FROM_TENSORFLOW = bytes.fromhex(
    "3b000000000000001a23ac5c0a390a0d0a0179120812060a040000003f0a150a017812101a0e0a0c"
    "ffffffffffffffffff01ac020a110a046e616d6512090a070a056669727374d420f9ec"
)
FEED = "--data rows --feed arg0=x --batch 1"


def entry(*parts):
    return wire.field(1, wire.field(1, b"".join(parts)))


KEY = wire.field(1, b"x")
# A varint, 8 bytes, a string, nested groups and 4 bytes, under numbers that no message has.
UNKNOWN = (
    b"\x78\x96\x01" + b"\x79" + bytes(8) + wire.field(1000, b"?") + b"\x7b\x73\x08\x01\x74\x7c" + b"\x7d" + bytes(4)
)


def value(*parts):
    return wire.field(2, b"".join(parts))


class Records(StreamTest):
    def put_examples(self, *examples):
        self.put("rows", b"".join(map(wire.record, examples)))

    def test_what_tensorflow_writes(self):
        self.put("rows", FROM_TENSORFLOW)
        x, y, name = self.stream(echo("1x2xi16", "1xf64", "1x6xui8"), f"{FEED} --feed arg1=y arg2=name")
        self.assert_results([x, y, name], np.int16([[[-1, 300]]]), np.float64([[0.5]]), np.uint8([[list(b"first\0")]]))

    def test_every_encoding_of_a_list(self):
        ints, floats = wire.int64_list, wire.float_list
        cases = {
            "packed": (wire.example(x=ints([1, -2, 300])), [1, -2, 300]),
            "short": (wire.example(x=floats([4])), [4, 0, 0]),
            "empty": (wire.example(x=ints([])), [0, 0, 0]),
            "of no kind": (wire.example(x=b""), [0, 0, 0]),
            "no value": (entry(KEY), [0, 0, 0]),
            "unpacked": (wire.example(x=wire.field(3, b"\x08\x05\x08\xac\x02")), [5, 300, 0]),
            "unpacked floats": (wire.example(x=wire.field(2, struct.pack("<BfBf", 13, 6, 13, 7))), [6, 7, 0]),
            "both ways": (wire.example(x=wire.field(3, b"\x08\x01" + wire.field(1, b"\x02") + b"\x08\x03")), [1, 2, 3]),
            "value first": (entry(value(ints([8])), KEY), [8, 0, 0]),
            "key twice": (entry(wire.field(1, b"y"), value(ints([9])), KEY), [9, 0, 0]),
            "entry twice": (wire.example(x=ints([1, 1, 1, 1])) + wire.example(x=ints([2])), [2, 0, 0]),
            "value twice": (entry(KEY, value(ints([1])), value(ints([2]))), [1, 2, 0]),
            "kind twice": (entry(KEY, value(ints([1, 1, 1, 1]), floats([3]))), [3, 0, 0]),
            "among others": (
                wire.example(xx=ints([1] * 999), x=ints([4]), s=wire.bytes_list(bytes(300_000))),
                [4, 0, 0],
            ),
            "unknown fields": (
                UNKNOWN
                + wire.field(1, UNKNOWN)
                + entry(UNKNOWN, KEY, value(UNKNOWN, wire.field(3, UNKNOWN + b"\x08\x07"))),
                [7, 0, 0],
            ),
        }
        self.put_examples(*(example for example, _ in cases.values()))
        (found,) = self.stream(echo("1x3xi32"), FEED)
        self.assertEqual(
            dict(zip(cases, found[:, 0].tolist(), strict=True)), {name: row for name, (_, row) in cases.items()}
        )

    def test_floats_for_floats(self):
        floats = wire.float_list
        twice = entry(KEY, value(floats([1])), value(floats([2])))
        self.put_examples(wire.example(x=floats([1, 2, 3])), wire.example(x=floats([4])), twice)
        self.assert_results(self.stream(echo("1x3xf32"), FEED), np.float32([[[1, 2, 3]], [[4, 0, 0]], [[1, 2, 0]]]))
        for feature, saying in (floats(range(4)), "4 values"), (wire.field(2, wire.field(1, b"abcde")), "malformed"):
            self.put_examples(wire.example(x=feature))
            self.stream_refused(echo("1x3xf32"), FEED, saying)

    def test_a_short_list_leaves_nothing_of_an_earlier_row(self):
        rows = np.int32([[7, 8]] * 8192 + [[9, 0]])
        self.put("rows", records(rows[:1]) * 8192 + records(rows[-1:, :1]))
        for name, dtype in ("i32", np.int32), ("i64", np.int64):
            found = self.stream(echo(f"1x2x{name}"), f"{FEED} --prefetch 0")
            self.assert_results(found, rows[:, None].astype(dtype))

    def test_a_list_fills_a_row_of_any_rank_and_several_arguments(self):
        self.put_examples(wire.example(x=wire.int64_list([1, 0, 1])))
        found = self.stream(echo("1x2x2xi1", "1x3xf16"), f"{FEED} --feed arg1=x")
        self.assert_results(found, np.bool_([[[[1, 0], [1, 0]]]]), np.float16([[[1, 0, 1]]]))

    def test_compression_and_pipes(self):
        rows = table(3000)
        plain = records(rows)
        cases = {
            "plain": plain,
            "gzip": gzip.compress(plain),
            "stored gzip": gzip.compress(plain, 0),
            "zlib": zlib.compress(plain),
            "members": gzip.compress(plain[:1001]) + gzip.compress(b"") + gzip.compress(plain[1001:]),
        }
        for name, contents in cases.items():
            self.put("rows", contents)
            for source, piped in ("rows", b""), ("-", contents):
                with self.subTest(name, source=source):
                    found = self.stream(echo("?x2xi32"), f"--data {source} --feed arg0=x --batch 500", input=piped)
                    self.assert_results(found, rows.reshape(6, 500, 2))

    def test_a_first_length_that_looks_like_gzip(self):
        examples = (wire.example(x=wire.int64_list([5]), pad=wire.bytes_list(bytes(n))) for n in range(35550, 35615))
        self.put_examples(next(example for example in examples if len(example) == 0x8B1F))
        self.assert_results(self.stream(echo("1x3xi32"), FEED), np.int32([[[5, 0, 0]]]))

    def test_wrong_examples(self):
        for example, saying in {
            wire.example(y=b"", z=b""): "the feature 'x' is missing; found 'y', 'z'",
            b"": "the feature 'x' is missing",
            wire.example(x=wire.int64_list(range(4))): "feature 'x': it has 4 values, but a row of arg0 holds 3",
            wire.example(x=wire.float_list(range(900))): "feature 'x': it has 900 values",
            wire.example(x=wire.int64_list([2**31])): "feature 'x': the value 2147483648 does not fit i32",
            wire.example(x=wire.float_list([0.5])): "feature 'x': the value 0.5 does not fit i32",
            wire.example(x=wire.bytes_list(b"a")): "feature 'x': it holds bytes",
            wire.example(x=wire.field(3, wire.field(1, b"\x80"))): "feature 'x': .*malformed",
            wire.example(x=wire.field(2, wire.field(1, b"abcde"))): "feature 'x': .*malformed",
            wire.example(x=b"")[:-1]: "expected a tf.train.Example",
            b"\x7b\x08\x01": "expected a tf.train.Example",
            b"\x02\x00": "expected a tf.train.Example",
        }.items():
            with self.subTest(saying):
                self.put("rows", records(table(2)) + wire.record(example))
                self.stream_refused(echo("1x3xi32"), FEED, f"rows: record 2: {saying}")

    def test_damaged_files(self):
        good, last = records(table(2)), records(table(1))
        packed = gzip.compress(good + last, 0)

        def flipped(contents, at):
            return contents[:at] + bytes([contents[at] ^ 1]) + contents[at:][1:]

        for contents, saying in {
            good + last[:5]: "record 2: it is truncated",
            good + last[:-1]: "record 2: it is truncated",
            good + flipped(last, 0): "record 2: the checksum of its length",
            good + flipped(last, 20): "record 2: it is corrupt",
            good + flipped(last, -1): "record 2: it is corrupt",
            good + wire.with_checksum(struct.pack("<Q", 2**31 - 1)): "record 2: it is truncated",
            good + wire.with_checksum(struct.pack("<Q", 2**64 - 1)): "record 2: its length",
            packed[:-20]: "record 2: the compressed data is truncated",
            packed[:-1]: "record 3: the compressed data is truncated",
            flipped(packed, -6): "record 3: the compressed data is corrupt",
            packed + b"and some more": "record 3: the compressed data is corrupt",
            b"x,y\n1,2\n3,4\n5,6\n": "record 0: .* no TFRecord file",
        }.items():
            with self.subTest(saying):
                self.put("rows", contents)
                self.stream_refused(echo("1x3xi32"), f"{FEED} --drop-remainder", f"rows: {saying}")

    def test_either_thread_may_decode_and_the_first_fault_is_the_one_told(self):
        rows, skipped = table(40), wire.field(1, wire.field(1, bytes(100_000)))
        large = [wire.record(wire.example(x=wire.int64_list(row), unfed=skipped)) for row in rows.tolist()]
        wrong = wire.record(wire.example(y=wire.int64_list([1])))
        self.put("first", records(rows))
        for prefetch in 0, 1, 3:
            line = f"--data rows first --feed arg0=x --batch 16 --prefetch {prefetch}"
            self.put("rows", b"".join(large))
            self.assert_results(self.stream(echo("16x2xi32"), line), np.concatenate([rows, rows]).reshape(5, 16, 2))
            self.put("rows", b"".join([*large[:3], wrong, *large[3:], b"cut short"]))
            self.stream_refused(echo("16x2xi32"), line, "rows: record 3: the feature 'x' is missing")

    def test_a_symbolic_row_takes_its_size_from_elsewhere(self):
        self.put("rows", records(table(1)))
        self.stream_refused(echo("1x?xi32"), FEED, "axis 1 of arg0 needs a fixed size")
        self.save("x.npy", table(1, 3))
        found = self.stream(echo("1x?xi32"), f"{FEED} --data x.npy")
        self.assert_results(found, np.int32([[[0, 37, 0]], [[0, 37, 74]]]))
