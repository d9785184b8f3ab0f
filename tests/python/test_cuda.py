"""CUDA libraries, on the stand-in driver."""

import ctypes
import gc
import os

import kiln
import numpy as np
from graphs import LEFT, RIGHT, STEP, TRUNCATE, binary
from harness import Exporter, PackageTest
from places import STAND_IN_DRIVER
from toolkit import need_toolkit

LIVE_BYTES = 6  # The field of CudasimCounts.


def setUpModule():
    global driver
    need_toolkit()
    os.environ["CUDASIM_DEVICES"] = "2"
    # Libraries ask for the driver by its soname, and so get this one.
    driver = ctypes.CDLL(STAND_IN_DRIVER)


def live_bytes():
    gc.collect()
    counts = (ctypes.c_uint64 * 16)()
    driver.cudasim_counts(counts)
    return counts[LIVE_BYTES]


class Cuda(PackageTest):
    def setUp(self):
        self.subtract = kiln.compile(binary("subtract"), target="cuda")
        self.upload = self.subtract.library.upload

    def assert_on_device(self, found, expected, device=0):
        self.assertEqual((found.shape, found.dtype), (expected.shape, expected.dtype))
        self.assertEqual(found.__dlpack_device__(), (2, device))
        self.assert_same(np.asarray(found), expected)

    def test_host_arrays(self):
        self.assertEqual(self.subtract.library.device, "cuda")
        self.assert_same(self.subtract(np.asfortranarray(LEFT), RIGHT), LEFT - RIGHT)

    def test_results_stay_where_an_argument_lies(self):
        for device in 0, 1:
            first = self.subtract(self.upload(np.asfortranarray(LEFT), device), RIGHT)
            self.assert_on_device(self.subtract(first, first.__dlpack__()), LEFT * 0, device)
            self.assert_on_device(first, LEFT - RIGHT, device)

    def test_uploads_any_shape(self):
        for array in np.array(1.5, np.float32), np.zeros((0, 3), np.int8), np.arange(10)[::2]:
            self.assert_on_device(self.upload(array), array)

    def test_exporters_are_told_the_stream(self):
        streams = []

        class Recording(Exporter):
            def __dlpack__(self, stream=None):
                streams.append(stream)
                return super().__dlpack__()

        self.subtract(Recording(self.upload(LEFT)), RIGHT)
        self.assertEqual(streams[-1], 1)

    def test_destinations(self):
        step, x = kiln.compile(STEP, target="cuda"), np.float32([2, 2, 2, 2])
        state, product = self.upload(np.float32([1, 2, 3, 4])), np.empty_like(x)
        for _ in range(2):
            self.assertIs(step(state, x, out=(state, product))[0], state)
        self.assert_on_device(state, np.float32([5, 6, 7, 8]))
        self.assert_same(product, np.float32([6, 8, 10, 12]))
        self.assert_on_device(self.subtract(LEFT, RIGHT, out=self.upload(LEFT, 1)), LEFT - RIGHT, 1)

    def test_size_decided_by_data(self):
        self.assert_on_device(kiln.compile(TRUNCATE, target="cuda")(self.upload(LEFT), 2), LEFT[:, :2])

    def test_memory_lives_as_long_as_its_users(self):
        self.subtract(self.upload(LEFT), RIGHT)
        before = live_bytes()
        capsule = self.subtract(self.upload(LEFT), RIGHT).__dlpack__()
        self.assertGreater(live_bytes(), before)
        del capsule
        self.assertEqual(live_bytes(), before)
        result = self.subtract(self.upload(LEFT), RIGHT)
        del self.subtract, self.upload
        self.assert_on_device(result, LEFT - RIGHT)

    def test_refusals(self):
        on_host = kiln.compile(binary("subtract"))
        self.assertRaisesRegex(kiln.ArgumentError, "compiled for the CPU", on_host.library.upload, LEFT)
        self.assertRaisesRegex(kiln.ArgumentError, "host memory", on_host, self.upload(LEFT), RIGHT)
        self.assertRaisesRegex(kiln.ArgumentError, "host memory", on_host, LEFT, RIGHT, out=self.upload(LEFT))
        self.assertRaisesRegex(
            kiln.ArgumentError, "on device 1", self.subtract, self.upload(LEFT), self.upload(LEFT, 1)
        )
        self.assertRaisesRegex(kiln.Error, "INVALID_DEVICE", self.upload, LEFT, 2)
        self.assertRaisesRegex(kiln.ArgumentError, "dtype object", self.upload, [None])
        driver.cudasim_fail_call(b"cuMemAlloc_v2", ctypes.c_uint64(1))
        self.assertRaises(MemoryError, self.upload, LEFT)
