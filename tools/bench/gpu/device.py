"""Calls a CUDA library on arrays in device memory, through the operations that the library itself offers."""

import _ctypes
import contextlib
import ctypes
import functools
import sys
from collections.abc import Sequence
from ctypes import CFUNCTYPE, byref, c_double, c_int, c_int32, c_size_t, c_void_p
from pathlib import Path

import numpy as np
from library import Call, KilnError

from . import openblas

DEVICE_CUDA = 1
POISON, MARGIN_BYTES = 0xA5, 256
OLDEST_BLAS = 11
Work = CFUNCTYPE(c_int, c_void_p)


class DeviceOps(ctypes.Structure):
    _fields_ = [
        ("struct_size", c_size_t),
        ("allocate", CFUNCTYPE(c_int, c_int32, c_size_t, c_void_p, c_void_p)),
        ("release", CFUNCTYPE(c_int, c_int32, c_void_p, c_void_p)),
        ("upload", CFUNCTYPE(c_int, c_int32, c_void_p, c_void_p, c_size_t, c_void_p)),
        ("download", CFUNCTYPE(c_int, c_int32, c_void_p, c_void_p, c_size_t, c_void_p)),
        ("wait", CFUNCTYPE(c_int, c_int32, c_void_p)),
        ("time", CFUNCTYPE(c_int, c_int32, Work, c_void_p, c_void_p, c_void_p)),
    ]


def load_blas(newest: int) -> None:
    """pip puts cuBLAS where the dynamic linker does not look. A library uses the one that its process has."""
    for name in (f"libcublas.so.{major}" for major in range(newest, OLDEST_BLAS - 1, -1)):
        for path in [name, *(path for folder in sys.path for path in Path(folder).glob(f"nvidia/*/lib/{name}"))]:
            with contextlib.suppress(OSError):
                ctypes.CDLL(str(path))
                return


@functools.cache
def open_device() -> str:
    """Keeps the first device's context, which would else end with each library. Gives its description."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise KilnError(f"no NVIDIA driver: {error}") from None
    version, device, context, name = c_int(), c_int(), c_void_p(), ctypes.create_string_buffer(256)
    for function, *arguments in [
        ("cuInit", 0),
        ("cuDriverGetVersion", byref(version)),
        ("cuDeviceGet", byref(device), 0),
        ("cuDeviceGetName", name, len(name), device),
        ("cuDevicePrimaryCtxRetain", byref(context), device),
    ]:
        if result := getattr(driver, str(function))(*arguments):
            raise KilnError(f"no usable device: {function} gave error {result}")
    load_blas(version.value // 1000)
    return f"{name.value.decode()}, with a driver for CUDA {version.value // 1000}.{version.value % 1000 // 10}"


def with_margins(array: np.ndarray) -> np.ndarray:
    return np.pad(array.reshape(-1).view(np.uint8), MARGIN_BYTES, constant_values=POISON)


class DeviceCall(Call):
    """Until `move_to_device` the arrays are on the host, and the library copies them at each call."""

    def __init__(self, library: Path, arguments: Sequence[np.ndarray]) -> None:
        open_device()
        if openblas.is_needed_by(library.read_bytes()):
            openblas.load()
        super().__init__(library, arguments)
        self._ops = DeviceOps.from_address(self._device_ops)
        self._addresses: list[int] = []  # Of each argument and then each result, with its margins.

    def move_to_device(self) -> None:
        for array in self.arguments + self._buffers:
            address = c_void_p()
            self._check(self._ops.allocate(0, array.nbytes + 2 * MARGIN_BYTES, byref(address), self._options))
            self._addresses.append(address.value or 0)
        for index, tensor in enumerate(self._tensors):
            self._upload(index, with_margins(self.arguments[index]))
            tensor.data, tensor.device[0] = self._addresses[index] + MARGIN_BYTES, DEVICE_CUDA
        for index, slot in enumerate(self._slots, len(self.arguments)):
            slot.buffer, slot.device[0] = self._addresses[index] + MARGIN_BYTES, DEVICE_CUDA

    def _upload(self, index: int, data: np.ndarray) -> None:
        self._check(self._ops.upload(0, self._addresses[index], data.ctypes.data, data.nbytes, self._options))

    def _download(self, index: int, name: str, size: int) -> np.ndarray:
        data = np.empty(size + 2 * MARGIN_BYTES, np.uint8)
        self._check(self._ops.download(0, data.ctypes.data, self._addresses[index], data.nbytes, self._options))
        if np.any(data[:MARGIN_BYTES] != POISON) or np.any(data[-MARGIN_BYTES:] != POISON):
            raise KilnError(f"the call wrote outside {name}")
        return data[MARGIN_BYTES:-MARGIN_BYTES]

    def device_results(self) -> list[np.ndarray]:
        """Calls once more on poisoned results, and checks that nothing else has changed."""
        first = len(self.arguments)
        for index, buffer in enumerate(self._buffers, first):
            self._upload(index, np.full(buffer.nbytes + 2 * MARGIN_BYTES, POISON, np.uint8))
        self()
        for index, argument in enumerate(self.arguments):
            if self._download(index, f"arg{index}", argument.nbytes).tobytes() != argument.tobytes():
                raise KilnError(f"the call changed arg{index}")
        results = []
        for index, (buffer, slot) in enumerate(zip(self._buffers, self._slots, strict=True)):
            data = self._download(first + index, f"out{index}", buffer.nbytes)
            results.append(np.ndarray(slot.shape[: buffer.ndim], buffer.dtype, data))
        return results

    def call_and_wait(self) -> None:
        self()
        self._check(self._ops.wait(0, self._options))

    def device_seconds(self, count: int) -> float:
        """The mean of so many calls that follow each other without a wait, by the device's events."""

        def work(_: int) -> int:
            statuses = (self._entry(self._function, self._tensors, self._slots, self._options) for _ in range(count))
            return next(filter(None, statuses), 0)

        seconds = c_double()
        self._check(self._ops.time(0, Work(work), None, byref(seconds), self._options))
        return seconds.value / count

    def close(self) -> None:
        for address in self._addresses:
            self._check(self._ops.release(0, address, self._options))
        _ctypes.dlclose(self._library._handle)
