"""Drives the stand-in through the driver's own functions."""

import contextlib
import ctypes
import os
import tempfile
import unittest
from ctypes import byref, c_size_t, c_uint64, c_void_p

import numpy as np
from places import STAND_IN_DRIVER

driver = ctypes.CDLL(str(STAND_IN_DRIVER))

INVALID_VALUE, OUT_OF_MEMORY, INVALID_PTX, INVALID_HANDLE, NOT_READY = 1, 2, 218, 400, 600
ILLEGAL_ADDRESS, TIMEOUT, ILLEGAL_INSTRUCTION, MISALIGNED, LAUNCH_FAILED = 700, 702, 715, 716, 719
HEADER = ".version 8.3\n.target sm_90\n.address_size 64\n"
COUNTS = ["calls", "launches", "graph_launches", "synchronisations", "allocations", "live_objects", "live_bytes"]


class DriverError(Exception):
    pass


def call(function, *arguments):
    if result := getattr(driver, function)(*arguments):
        raise DriverError(result)


def create(function, *arguments):
    handle = c_void_p()
    call(function, byref(handle), *arguments)
    return handle


def counts():
    numbers = (c_uint64 * len(COUNTS))()
    driver.cudasim_counts(numbers)
    return dict(zip(COUNTS, numbers, strict=True))


def pointer(array):
    return c_void_p(array.ctypes.data)


def upload(array):
    address = create("cuMemAlloc_v2", c_size_t(array.nbytes))
    call("cuMemcpyHtoD_v2", address, pointer(array), c_size_t(array.nbytes))
    return address


def download(address, like):
    array = np.empty_like(like)
    call("cuMemcpyDtoH_v2", pointer(array), address, c_size_t(array.nbytes))
    return array


def module_text(body, top="", directives=""):
    """A kernel of five pointers. It starts with %i as the thread's index in the grid, pointer N in %baseN, and the
    address of that array's word at %i in %wordN."""
    start = "".join(f"ld.param.u64 %base{n}, [p{n}]; mad.wide.u32 %word{n}, %i, 4, %base{n}; " for n in range(5))
    return f"""{HEADER}{top}
.visible .entry test({", ".join(f".param .u64 p{n}" for n in range(5))}) {directives} {{
.reg .pred %p<8>; .reg .b16 %h<8>; .reg .b32 %r<8>, %i; .reg .b64 %d<8>; .reg .b64 %base<5>; .reg .b64 %word<5>;
mov.u32 %r0, %ctaid.x; mov.u32 %r1, %ntid.x; mov.u32 %i, %tid.x; mad.lo.u32 %i, %r0, %r1, %i; {start}
{body}
}}"""


def load(text):
    module = create("cuModuleLoadData", text.encode())
    return create("cuModuleGetFunction", module, b"test")


def launch(function, values, grid=1, block=32, shared=0, stream=None):
    values = [*values, *(c_void_p() for _ in range(5 - len(values)))]
    parameters = (c_void_p * len(values))(*map(ctypes.addressof, values))
    extents = [extent for shape in (grid, block) for extent in (*np.atleast_1d(shape).tolist(), 1, 1)[:3]]
    call("cuLaunchKernel", function, *extents, shared, stream, parameters, None)


def run(body, *arrays, top="", directives="", **geometry):
    """Returns what the kernel leaves in the first array."""
    function = load(module_text(body, top, directives))
    addresses = [upload(array) for array in arrays]
    launch(function, addresses, **geometry)
    call("cuCtxSynchronize")
    return download(addresses[0], arrays[0]) if arrays else None


def words(count=32):
    return np.zeros(count, np.uint32)


class DeviceTest(unittest.TestCase):
    def setUp(self):
        self.context = None
        self.restart()
        self.addCleanup(lambda: call("cuCtxDestroy_v2", self.context))

    def restart(self, **settings):
        """Gives a fresh context, since a fault spoils one for good."""
        for name in [name for name in os.environ if name.startswith("CUDASIM_")]:
            del os.environ[name]
        os.environ.update({f"CUDASIM_{name}": str(value) for name, value in settings.items()})
        self.settings = settings
        call("cuInit", 0)
        if self.context:
            call("cuCtxDestroy_v2", self.context)
        self.context = create("cuCtxCreate_v2", 0, 0)

    @contextlib.contextmanager
    def fails(self, result, message=""):
        with tempfile.TemporaryFile("w+") as errors:
            standard_error = os.dup(2)
            os.dup2(errors.fileno(), 2)
            try:
                with self.assertRaises(DriverError) as caught:
                    yield
            finally:
                os.dup2(standard_error, 2)
                os.close(standard_error)
            errors.seek(0)
            self.assertRegex(errors.read() + "\n", message or "\n")
            self.assertEqual(caught.exception.args[0], result)

    def faults(self, result, message, body, *arrays, **options):
        with self.subTest(body), self.fails(result, message):
            run(body, *arrays, **options)
        self.restart(**self.settings)

    def gives(self, expected, body, *arrays, **options):
        expected = np.asarray(expected).astype(np.uint32)
        np.testing.assert_array_equal(run(body, words(len(expected)), *arrays, **options), expected, body)
