"""What a kiln.Function takes, gives and refuses."""

import array
import gc
import inspect
import sys
import unittest
import weakref

import kiln
import numpy as np
from graphs import LEFT, RIGHT, STEP, TRUNCATE, binary, identity
from harness import Exporter, PackageTest, VersionedExporter

try:
    import ml_dtypes
except ImportError:
    ml_dtypes = None

TYPES = {"i1": "?", "i8": "i1", "i16": "i2", "i32": "i4", "i64": "i8", "ui8": "u1", "ui16": "u2", "ui32": "u4"}
TYPES |= {"ui64": "u8", "f16": "f2", "f32": "f4", "f64": "f8", "complex<f32>": "c8", "complex<f64>": "c16"}

SLICES = """
func.func @main(%x: tensor<2x3xf32>) -> (tensor<3x2xf32>, tensor<2x3xf32>, tensor<1x3xf32>) {
  %0 = stablehlo.transpose %x, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = stablehlo.negate %x : tensor<2x3xf32>
  %2 = stablehlo.slice %1 [1:2, 0:3] : (tensor<2x3xf32>) -> tensor<1x3xf32>
  return %0, %1, %2 : tensor<3x2xf32>, tensor<2x3xf32>, tensor<1x3xf32>
}"""


class Arguments(PackageTest):
    def setUp(self):
        self.subtract = kiln.compile(binary("subtract"))

    def test_by_position_and_by_name(self):
        for result in (
            self.subtract(LEFT, RIGHT),
            self.subtract(right=RIGHT, left=LEFT),
            self.subtract(LEFT, arg1=RIGHT),
        ):
            self.assert_same(result, LEFT - RIGHT)
            self.assertTrue(result.flags.writeable)
            self.assertEqual(result.ctypes.data % 64, 0)

    def test_any_layout(self):
        packed = np.zeros((2, 3), [("flag", "u1"), ("value", "f4")])
        packed["value"] = LEFT
        misaligned = np.zeros(25, np.uint8)[1:].view(np.float32).reshape(2, 3)
        misaligned[...] = LEFT
        reversed_twice = LEFT[::-1, ::-1].copy()[::-1, ::-1]
        for left in np.asfortranarray(LEFT), reversed_twice, LEFT.astype(">f4"), packed["value"], misaligned:
            self.assert_same(self.subtract(left, np.broadcast_to(np.float32(0.5), (2, 3))), LEFT - RIGHT)

    def test_other_protocols(self):
        class Convertible:
            def __array__(self, dtype=None, copy=None):
                return LEFT

        buffer = memoryview(array.array("f", LEFT.flat)).cast("B").cast("f", (2, 3))
        for left in Exporter(LEFT.copy()), Exporter(LEFT.T.copy().T), LEFT.copy().__dlpack__(), buffer, Convertible():
            self.assert_same(self.subtract(left, RIGHT), LEFT - RIGHT)

    @unittest.skipIf(np.lib.NumpyVersion(np.__version__) < "2.1.0", "needs a NumPy that speaks DLPack 1")
    def test_versioned_dlpack(self):
        out = np.empty_like(LEFT)
        self.subtract(VersionedExporter(LEFT), RIGHT.__dlpack__(max_version=(1, 0)), out=VersionedExporter(out))
        self.assert_same(out, LEFT - RIGHT)
        out.flags.writeable = False
        self.assertRaisesRegex(kiln.ArgumentError, "writable", self.subtract, LEFT, LEFT, out=VersionedExporter(out))

    def test_every_type(self):
        function = kiln.compile(identity(*(f"3x{name}" for name in TYPES)))
        arrays = [np.array([1, 0, 7]).astype(dtype) for dtype in TYPES.values()]
        for wrap in np.asarray, memoryview:
            for found, expected in zip(function(*map(wrap, arrays)), arrays, strict=True):
                self.assert_same(found, expected)

    def test_narrow_types_as_bytes(self):
        function = kiln.compile(identity("2xbf16", "2xf8E5M2", "2xi4"))
        arrays = [
            np.frombuffer(b"\x80\x3f\x00\x40", "V2"),
            np.frombuffer(b"\x3c\x40", "V1"),
            np.frombuffer(b"\1\7", "V1"),
        ]
        self.assertEqual([result.tobytes() for result in function(*arrays)], [given.tobytes() for given in arrays])

    @unittest.skipUnless(ml_dtypes, "needs ml_dtypes")
    def test_narrow_types(self):
        names = {"bf16": "bfloat16", "f8E4M3FN": "float8_e4m3fn", "f8E5M2": "float8_e5m2", "i4": "int4", "ui4": "uint4"}
        for name, dtype in names.items():
            left, right = np.array([1, 6], dtype), np.array([3, 2], dtype)
            self.assert_same(kiln.compile(binary("subtract", f"2x{name}"))(left, right), left - right)
        self.assert_same(kiln.compile(binary("add", "bf16"))(1.5, 2), np.array(3.5, "bfloat16"))
        with self.assertRaisesRegex(kiln.ArgumentError, r"must be f32\[2,3\], but is bf16\[2,3\]"):
            self.subtract(LEFT.astype("bfloat16"), RIGHT)

    def test_numbers(self):
        function = kiln.compile(identity("f32", "f64", "i32", "i64", "ui8", "i1", "complex<f32>"))
        expected = [np.array(*pair) for pair in [(0.1, "f4"), (3, "f8"), (-5, "i4"), (2**40, "i8"), (255, "u1")]]
        expected += [np.array(True), np.array(1j, "c8")]
        numbers = [0.1, 3, -5, 2**40, 255, True, 1j]
        for given in numbers, [np.array(number)[()] for number in numbers], expected:
            for found, wanted in zip(function(*given), expected, strict=True):
                self.assert_same(found, wanted)
        wrong = [(2, 1.5, kiln.ArgumentError), (0, 1j, kiln.ArgumentError), (5, 1, kiln.ArgumentError)]
        wrong += [(2, 2**31, OverflowError), (3, 2**63, OverflowError), (4, -1, OverflowError)]
        for index, number, error in wrong:
            with self.assertRaisesRegex(error, f"arg{index} must be"):
                function(*numbers[:index], number, *numbers[index + 1 :])

    def test_refusals(self):
        class Refusing:
            def __dlpack__(self, stream=None):
                raise BufferError("it needs a gradient")

        for error, message, args, kwargs in [
            (TypeError, r"arg0 \(left\) must be f32\[2,3\], but is f64\[2,3\]", (LEFT.astype("f8"), RIGHT), {}),
            (ValueError, r"arg1 \(right\) must be f32\[2,3\], but is f32\[3,2\]", (LEFT, RIGHT.T), {}),
            (TypeError, r"must be f32\[2,3\], but is f32\[\]", (LEFT, 0.5), {}),
            (TypeError, r"arg1 \(right\) must be an array of f32, but is a list", (LEFT, [1]), {}),
            (TypeError, "but is a NoneType", (LEFT, None), {}),
            (TypeError, "but has the dtype object", (LEFT, np.array([None])), {}),
            (TypeError, "but has the dtype datetime64", (LEFT, np.zeros(2, "M8[s]")), {}),
            (TypeError, "cannot be read from this Refusing: it needs a gradient", (LEFT, Refusing()), {}),
            (TypeError, "main takes 2 arguments, but is given 3", (LEFT, LEFT, LEFT), {}),
            (TypeError, "main is not given its argument 'right'", (LEFT,), {}),
            (TypeError, "main has no argument named 'top'", (LEFT,), {"top": LEFT}),
            (TypeError, "main is given 'left' twice", (LEFT,), {"left": LEFT}),
        ]:
            with self.subTest(message), self.assertRaisesRegex(error, message) as caught:
                self.subtract(*args, **kwargs)
            self.assertIsInstance(caught.exception, kiln.Error)

    def test_keeps_no_references(self):
        left, out = LEFT.copy(), np.empty_like(LEFT)
        watched = [left, out, left.dtype]
        gc.collect()
        before = list(map(sys.getrefcount, watched))
        for _ in range(10):
            self.subtract(left, Exporter(left), out=out)
            self.subtract(left, left)
            self.assertRaises(ValueError, self.subtract, Exporter(left), left.T, out=out)
            self.assertRaises(TypeError, self.subtract, left, left, out=left)
        gc.collect()
        self.assertEqual(list(map(sys.getrefcount, watched)), before)

    def test_describes_itself(self):
        self.assertEqual(repr(self.subtract), "<kiln.Function main(left: f32[2,3], right: f32[2,3]) -> f32[2,3]>")
        self.assertEqual(list(inspect.signature(self.subtract).parameters), ["left", "right", "out"])
        right = self.subtract.arguments[1]
        self.assertEqual((right.name, right.source_name, right.dtype, right.shape), ("arg1", "right", "f4", (2, 3)))
        twins = kiln.compile(binary("add").replace("right", "left"))
        self.assertEqual(list(inspect.signature(twins).parameters), ["arg0", "arg1", "out"])


class Sizes(PackageTest):
    def test_symbolic(self):
        subtract = kiln.compile(binary("subtract", "?x3xf32"))
        self.assertEqual(subtract.results[0].shape, ("n0", 3))
        for rows in 0, 1, 500_000:
            left = np.arange(rows * 3, dtype=np.float32).reshape(rows, 3)
            self.assert_same(subtract(left, left * 3), left * -2)
        with self.assertRaisesRegex(kiln.ShapeError, "with n0 = 2, but is f32.1,3."):
            subtract(LEFT, RIGHT[:1])

    def test_result_too_large(self):
        subtract = kiln.compile(binary("subtract", "?x?xf32"))
        huge = np.broadcast_to(np.float32(1), (2**23, 2**23))
        self.assertRaisesRegex(MemoryError, "cannot allocate", subtract, huge, huge)

    def test_decided_by_data(self):
        truncate = kiln.compile(TRUNCATE)
        self.assertEqual(str(truncate.results[0]), "f32[2,<=3]")
        for size in 0, 2, 3:
            self.assert_same(truncate(LEFT, size), LEFT[:, :size])
        with self.assertRaisesRegex(kiln.ArgumentError, "depends on the data"):
            truncate(LEFT, 2, out=np.empty_like(LEFT))

    def test_no_results(self):
        self.assertEqual(kiln.compile("func.func @main() { return }")(), ())


class Destinations(PackageTest):
    def setUp(self):
        self.step = kiln.compile(STEP)
        self.state, self.x = np.float32([1, 2, 3, 4]), np.float32([2, 2, 2, 2])

    def test_donation_alone_writes_nothing(self):
        self.assertEqual(self.step.results[0].donor, 0)
        self.assert_same(self.step(self.state, self.x)[0], np.float32([3, 4, 5, 6]))
        self.assert_same(self.state, np.float32([1, 2, 3, 4]))

    def test_in_place(self):
        state, product = self.step(self.state, self.x, out=(self.state, None))
        self.assertIs(state, self.state)
        self.assert_same(state, np.float32([3, 4, 5, 6]))
        self.assert_same(product, np.float32([2, 4, 6, 8]))

    def test_into_other_arrays(self):
        room = np.zeros((2, 4), np.float32)
        self.step(self.state, self.x, out=(room[0], Exporter(room[1])))
        self.assert_same(room, np.float32([[3, 4, 5, 6], [2, 4, 6, 8]]))
        out = np.empty_like(LEFT)
        self.assertIs(kiln.compile(binary("add"))(LEFT, RIGHT, out=out), out)
        self.assert_same(out, LEFT + RIGHT)

    def test_refusals_write_nothing(self):
        room = np.arange(12, dtype=np.float32)
        state, x = room[:4], self.x
        for message, arguments, out in [
            ("a tuple with an array or None for each of 2", (state, x), state),
            ("overlaps arg0, which the graph does not donate", (state, x), (None, state)),
            ("overlaps arg1, which the graph does not donate", (state, state), (state, None)),
            ("overlaps arg1", (state, room[8:4:-1]), (None, room[8:])),
            ("overlaps arg0, but is not the same array", (state, x), (room[1:5], None)),
            ("overlaps arg0, but is not the same array", (room[:8:2], x), (state, None)),
            ("the arrays for out0 and out1 overlap", (state, x), (room[4:8], room[7:11])),
            (r"must be f32\[4\], but is f32\[5\]", (state, x), (room[4:9], None)),
            (r"must be f32\[4\], but is i32\[4\]", (state, x), (room[4:8].view("i4"), None)),
            ("must be C-contiguous", (state, x), (room[4::2], None)),
            ("must be a writable", (state, x), (LEFT.ravel()[:4], None)),
            ("must be a writable", (state, x), (room[4:8].view(">f4"), None)),
            ("must be a writable", (state, x), ([0] * 4, None)),
        ]:
            with self.subTest(message), self.assertRaisesRegex(kiln.Error, message):
                self.step(*arguments, out=out)
        self.assert_same(room, np.arange(12, dtype=np.float32))


class Views(PackageTest):
    def test_none_unless_asked(self):
        turned, negated, row = kiln.compile(SLICES)(LEFT)
        self.assertFalse(np.shares_memory(turned, LEFT) or np.shares_memory(row, negated))

    def test_views_keep_their_base(self):
        slices = kiln.compile(SLICES, views=True)
        for wrap in np.asarray, Exporter:
            x = LEFT.copy()
            turned, negated, row = slices(wrap(x))
            self.assertTrue(np.shares_memory(turned, x), "the argument was not copied")
            self.assertTrue(np.shares_memory(row, negated))
            self.assertFalse(turned.flags.writeable)
            base = weakref.ref(x)
            del x, negated
            self.assertIsNotNone(base())
            self.assert_same(turned, LEFT.T)
            self.assert_same(row, -LEFT[1:])
            del turned
            self.assertIsNone(base())

    def test_of_what_does_not_outlive_the_call(self):
        self.assert_same(kiln.compile(SLICES, views=True)(np.asfortranarray(LEFT))[0], LEFT.T)
        same = kiln.compile(identity("f32"), views=True)
        first, _ = same(1.5), same(2.5)
        self.assert_same(first, np.array(1.5, np.float32))
