"""Streams, events, graphs, cuBLAS, and the means that the stand-in gives to other tests."""

import ctypes
import itertools
import os
import tempfile
from ctypes import byref, c_int, c_longlong, c_size_t, c_uint64, c_void_p
from pathlib import Path

import harness
import numpy as np
from harness import (
    ILLEGAL_ADDRESS,
    INVALID_HANDLE,
    INVALID_VALUE,
    NOT_READY,
    OUT_OF_MEMORY,
    DeviceTest,
    call,
    counts,
    create,
    download,
    driver,
    launch,
    pointer,
    upload,
    words,
)
from places import STAND_IN_DRIVER

BLOCKING, NON_BLOCKING = 0, 1
GLOBAL, RELAXED = 0, 2
NOT_WHILE_CAPTURING, INVALIDATED = 900, 901
WORD = c_size_t(4)


class DriverTest(DeviceTest):
    def restart(self, **settings):
        super().restart(**settings)
        self.increment = harness.load(harness.module_text("red.global.add.u32 [%base0], 1;"))
        self.counter = upload(words(1))
        self.stream = create("cuStreamCreate", NON_BLOCKING)

    def add_one(self, stream):
        launch(self.increment, [self.counter], block=1, stream=stream)

    def count(self, stream):
        host = words(1)
        call("cuMemcpyDtoHAsync_v2", pointer(host), self.counter, WORD, stream)
        call("cuStreamSynchronize", stream)
        return host[0]

    def end_capture(self):
        graph = c_void_p()
        call("cuStreamEndCapture", self.stream, byref(graph))
        executable = create("cuGraphInstantiateWithFlags", graph, c_uint64(0))
        call("cuGraphDestroy", graph)
        return executable


class Streams(DriverTest):
    def test_result_arrives_only_with_a_synchronisation(self):
        host = words(1)
        self.add_one(self.stream)
        call("cuMemcpyDtoHAsync_v2", pointer(host), self.counter, WORD, self.stream)
        self.assertEqual(host[0], 0)
        call("cuStreamSynchronize", self.stream)
        self.assertEqual(host[0], 1)

    def test_upload_reads_its_source_at_once(self):
        host = words(1) + 5
        call("cuMemcpyHtoDAsync_v2", self.counter, pointer(host), WORD, self.stream)
        host[0] = 6
        self.assertEqual(self.count(self.stream), 5)

    def test_only_blocking_streams_wait_for_the_legacy_one(self):
        blocking = create("cuStreamCreate", BLOCKING)
        self.add_one(None)
        self.assertEqual((self.count(self.stream), self.count(blocking)), (0, 1))
        self.add_one(blocking)
        self.add_one(self.stream)
        self.assertEqual(self.count(None), 2)

    def test_event_orders_only_what_came_before_it(self):
        event = create("cuEventCreate", 0)
        self.add_one(self.stream)
        call("cuEventRecord", event, self.stream)
        self.add_one(self.stream)
        self.assertEqual(driver.cuEventQuery(event), NOT_READY)
        call("cuStreamWaitEvent", None, event, 0)
        self.assertEqual(self.count(None), 1)
        call("cuEventQuery", event)

    def test_polling_ends_and_times_follow(self):
        start, end, milliseconds = create("cuEventCreate", 0), create("cuEventCreate", 0), ctypes.c_float()
        call("cuEventRecord", start, self.stream)
        self.add_one(self.stream)
        call("cuEventRecord", end, self.stream)
        self.assertEqual(driver.cuEventElapsedTime(byref(milliseconds), start, end), NOT_READY)
        self.assertIn(0, (driver.cuEventQuery(end) for _ in range(1000)))
        call("cuEventElapsedTime", byref(milliseconds), start, end)
        self.assertGreater(milliseconds.value, 0)

    def test_fault_comes_late_and_stays(self):
        launch(self.increment, [c_void_p(8)])
        with self.fails(ILLEGAL_ADDRESS, "kernel test"):
            call("cuCtxSynchronize")
        with self.fails(ILLEGAL_ADDRESS):
            upload(words())

    def test_fills_and_copies(self):
        array = np.zeros(16, np.uint8)
        first, second = upload(array), upload(array)
        call("cuMemsetD32Async", first, 0x04030201, c_size_t(4), None)
        call("cuMemsetD2D8Async", first, c_size_t(7), 9, c_size_t(2), c_size_t(3), None)
        call("cuMemcpyDtoDAsync_v2", second, first, c_size_t(16), None)
        self.assertEqual(list(download(second, array)), [9, 9, 3, 4, 1, 2, 3, 9, 9, 2, 3, 4, 1, 2, 9, 9])
        for message, *arguments in [
            ("out of bounds", "cuMemsetD8Async", first, 0, c_size_t(17), None),
            ("overlap", "cuMemcpyDtoDAsync_v2", first, c_void_p(first.value + 3), WORD, None),
            ("not in device memory", "cuMemcpyDtoDAsync_v2", first, pointer(array), WORD, None),
            ("is a device address", "cuMemcpyHtoDAsync_v2", first, second, WORD, None),
            ("no allocation starts", "cuMemFree_v2", c_void_p(first.value + 4)),
        ]:
            with self.fails(INVALID_VALUE, message):
                call(*arguments)

    def test_memory_of_a_stream_exists_only_in_its_turn(self):
        self.counter = create("cuMemAllocAsync", WORD, self.stream)
        self.add_one(None)
        with self.fails(ILLEGAL_ADDRESS, "nothing is allocated"):
            call("cuStreamSynchronize", None)

    def test_stale_and_foreign_handles(self):
        call("cuStreamDestroy_v2", self.stream)
        with self.fails(INVALID_HANDLE, "the stream was destroyed"):
            self.add_one(self.stream)
        self.restart(DEVICES=2)
        other = create("cuCtxCreate_v2", 0, 1)
        with self.fails(INVALID_HANDLE, "not of the current context"):
            self.add_one(None)
        with self.fails(ILLEGAL_ADDRESS, "another context"):
            harness.run(f"mov.u64 %d0, {self.counter.value}; st.b32 [%d0], 0;")
        call("cuCtxDestroy_v2", other)


class Launches(DriverTest):
    def test_parameters_in_one_buffer(self):
        buffer, size = (c_void_p * 5)(self.counter), c_size_t(40)
        extra = (c_void_p * 5)(1, ctypes.addressof(buffer), 2, ctypes.addressof(size))
        call("cuLaunchKernel", self.increment, 2, 1, 1, 3, 1, 1, 0, None, None, extra)
        self.assertEqual(self.count(None), 6)
        size.value = 39
        with self.fails(INVALID_VALUE, "takes 40 bytes"):
            call("cuLaunchKernel", self.increment, 1, 1, 1, 1, 1, 1, 0, None, None, extra)

    def test_more_shared_memory_on_request(self):
        most = c_int()
        call("cuDeviceGetAttribute", byref(most), 97, 0)
        with self.fails(INVALID_VALUE, "232448 bytes of shared memory"):
            call("cuFuncSetAttribute", self.increment, 8, most.value + 1)
        call("cuFuncSetAttribute", self.increment, 8, most)
        launch(self.increment, [self.counter], shared=most.value)
        self.assertEqual(self.count(None), 32)

    def test_primary_context_ends_with_its_last_release(self):
        before = counts()["live_objects"]
        context = create("cuDevicePrimaryCtxRetain", 0)
        create("cuDevicePrimaryCtxRetain", 0)
        call("cuCtxPushCurrent_v2", context)
        upload(words())
        for left in (1, 0):
            call("cuDevicePrimaryCtxRelease_v2", 0)
            self.assertEqual(counts()["live_objects"] - before, left)
        with self.fails(709):
            upload(words())
        self.assertEqual(create("cuCtxPopCurrent_v2").value, context.value)


class Graphs(DriverTest):
    def test_capture_runs_nothing_and_each_replay_all(self):
        call("cuStreamBeginCapture_v2", self.stream, GLOBAL)
        scratch = create("cuMemAllocAsync", WORD, self.stream)
        call("cuMemsetD32Async", scratch, 0, c_size_t(1), self.stream)
        self.add_one(self.stream)
        self.add_one(self.stream)
        call("cuMemFreeAsync", scratch, self.stream)
        executable = self.end_capture()
        self.assertEqual(self.count(self.stream), 0)
        for _ in range(3):
            call("cuGraphLaunch", executable, None)
        call("cuGraphExecDestroy", executable)
        self.assertEqual(self.count(None), 6)
        self.assertEqual(counts()["live_bytes"], 4)

    def test_waiting_spoils_a_capture(self):
        for spoil in (lambda: call("cuStreamSynchronize", self.stream), lambda: create("cuMemAlloc_v2", WORD)):
            call("cuStreamBeginCapture_v2", self.stream, GLOBAL)
            with self.fails(NOT_WHILE_CAPTURING, "not permitted"):
                spoil()
            with self.fails(INVALIDATED):
                self.end_capture()
        call("cuStreamBeginCapture_v2", self.stream, RELAXED)
        create("cuMemAlloc_v2", WORD)
        self.end_capture()

    def test_log_and_counts_have_every_launch(self):
        with tempfile.TemporaryDirectory() as folder:
            log = Path(folder, "log")
            self.restart(LOG=log)
            before = counts()
            strided = "mad.wide.u32 %d0, %i, 16, %base0; st.b32 [%d0], 0; ld.b32 %r0, [%word0+4]; ld.b32 %r0, [%base0];"
            launch(harness.load(harness.module_text(strided)), [upload(words(128))], grid=(1, 2))
            call("cuStreamBeginCapture_v2", self.stream, GLOBAL)
            self.add_one(self.stream)
            executable = self.end_capture()
            call("cuStreamSynchronize", None)
            call("cuGraphLaunch", executable, self.stream)
            call("cuGraphLaunch", executable, self.stream)
            call("cuStreamSynchronize", self.stream)
            first = "test grid=1,2,1 block=32,1,1 instructions=36 longest_warp=18 bytes=768 sectors=44 replayed=0"
            replay = "test grid=1,1,1 block=1,1,1 instructions=15 longest_warp=15 bytes=4 sectors=1 replayed=1"
            self.assertEqual(log.read_text().splitlines(), [first, replay, replay])
        wanted = {"launches": 3, "graph_launches": 2, "synchronisations": 3, "allocations": 1, "live_objects": 3}
        self.assertEqual({name: counts()[name] - before[name] for name in wanted}, wanted)


class Failures(DriverTest):
    def test_chosen_call_fails_once(self):
        driver.cudasim_fail_call(b"cuMemAlloc_v2", c_uint64(2))
        upload(words())
        with self.fails(OUT_OF_MEMORY):
            upload(words())
        upload(words())
        os.environ["CUDASIM_FAIL_CALL"] = str(counts()["calls"] + 3)
        call("cuInit", 0)
        self.assertEqual([driver.cuCtxSynchronize() for _ in range(3)], [0, 999, 0])

    def test_small_or_missing_devices(self):
        self.restart(MEMORY=100)
        with self.fails(OUT_OF_MEMORY):
            upload(words(25))
        self.assertEqual(driver.cuDeviceGet(byref(c_int()), 1), 101)
        os.environ["CUDASIM_DEVICES"] = "0"
        self.assertEqual(driver.cuInit(0), 100)

    def test_machine_code_is_for_another_device(self):
        with self.fails(209):
            create("cuModuleLoadData", b"\x7fELF\x02")


class Products(DriverTest):
    def multiply(self, a, b, c, transposes=(0, 0), beta=0, rows=None):
        """Stored by rows, each array is its matrix transposed."""
        real, letter = (ctypes.c_float, "S") if c.dtype == np.float32 else (ctypes.c_double, "D")
        blas = ctypes.CDLL(STAND_IN_DRIVER.with_name("libcublas.so.13"))
        handle = create("cublasCreate_v2")
        places = [(upload(x), x.shape[2], c_longlong(x[0].size)) for x in (a, b, c)]
        sizes = (rows or c.shape[2], c.shape[1], a.shape[1 + transposes[0]])
        arguments = (*transposes, *sizes, byref(real(2)), *places[0], *places[1], byref(real(beta)), *places[2], len(c))
        if status := getattr(blas, f"cublas{letter}gemmStridedBatched")(handle, *arguments):
            raise harness.DriverError(status)
        return download(places[2][0], c)

    def test_all_transpositions(self):
        random = np.random.default_rng(0)
        for kind, beta, *transposes in itertools.product([np.float32, np.float64], [0, 3], [0, 1], [0, 1]):
            a, b, c = (random.integers(-9, 9, shape).astype(kind) for shape in [(2, 5, 37), (2, 7, 5), (2, 7, 37)])
            stored = [x.swapaxes(1, 2).copy() if turned else x for x, turned in zip((a, b), transposes, strict=True)]
            got = self.multiply(*stored, c if beta else c * np.nan, transposes, beta)
            np.testing.assert_array_equal(got, 2 * b @ a + beta * c)

    def test_bad_shapes(self):
        square = np.ones((1, 4, 4), np.float32)
        with self.fails(7, "leading dimension of a"):
            self.multiply(square, square, square, rows=5)
        with self.fails(ILLEGAL_ADDRESS, "out of bounds"):
            self.multiply(square, square[:, :3], square)
