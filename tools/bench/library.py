"""Compiles graphs with kiln, and calls the libraries through the descriptor entry of runtime/abi.h."""

import ctypes
import subprocess
from collections.abc import Sequence
from ctypes import POINTER, c_char_p, c_int, c_int32, c_int64, c_size_t, c_void_p
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
ABI_VERSION = 1
# By KilnDataType. Floats that NumPy lacks are plain bytes.
DTYPES = [np.dtype(name) for name in "? i1 i1 i2 i4 i8 u1 u1 u2 u4 u8 V1 V1 f2 V2 f4 f8 c8 c16".split()]
Sizes = POINTER(c_int64)


class KilnError(Exception):
    """A graph did not compile, a call failed or a result was wrong."""


class Tensor(ctypes.Structure):
    _fields_ = [
        ("data", c_void_p),
        ("shape", Sizes),
        ("strides", Sizes),
        ("rank", c_int32),
        ("type", c_int32),
        ("device", c_int32 * 2),
    ]


class ResultSlot(ctypes.Structure):
    _fields_ = [
        ("buffer", c_void_p),
        ("buffer_bytes", c_size_t),
        ("shape", Sizes),
        ("strides", Sizes),
        ("data", c_void_p),
        ("device", c_int32 * 2),
    ]


class TensorInfo(ctypes.Structure):
    _fields_ = [
        ("struct_size", c_size_t),
        ("names", c_char_p * 2),
        ("axes", c_void_p),
        ("rank", c_int32),
        ("type", c_int32),
    ]


class FunctionInfo(ctypes.Structure):
    _fields_ = [
        ("struct_size", c_size_t),
        ("name", c_char_p),
        ("size_count", c_int32),
        ("argument_count", c_int32),
        ("result_count", c_int32),
        ("uses_threads", c_int32),
        ("size_names", c_void_p),
        ("arguments", POINTER(POINTER(TensorInfo))),
        ("results", POINTER(POINTER(TensorInfo))),
        ("workspaces", c_int64 * 6),
        ("solve", ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p, Sizes, c_void_p)),
        ("measure", ctypes.CFUNCTYPE(c_int, c_void_p, Sizes, c_int32, Sizes, c_void_p, c_void_p)),
        ("call", ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p, c_void_p)),
        ("device_ops", c_void_p),
    ]


class CallOptions(ctypes.Structure):
    _fields_ = [("struct_size", c_size_t), ("defaults", c_size_t * 5), ("message", c_void_p), ("room", c_size_t)]


class LibraryInfo(ctypes.Structure):
    _fields_ = [
        ("struct_size", c_size_t),
        ("texts", c_char_p * 4),
        ("device", c_int32),
        ("function_count", c_int32),
        ("functions", POINTER(POINTER(FunctionInfo))),
    ]


def compile_graph(kiln: str, text: str, folder: Path, name: str, flags: Sequence[str] = ()) -> Path:
    graph, library = folder / f"{name}.mlir", folder / f"lib{name}.so"
    graph.write_text(text)
    outcome = subprocess.run([kiln, "compile", graph, "-o", library, *flags], stderr=subprocess.PIPE, text=True)
    if outcome.returncode != 0:
        raise KilnError(outcome.stderr.partition("\n")[0])
    return library


def allocate(shape: Sequence[int], dtype: np.dtype) -> np.ndarray:
    """An array that starts on a cache line, like those that XLA allocates."""
    size = int(np.prod(shape, dtype=np.int64)) * dtype.itemsize
    room = np.empty(size + 64, np.uint8)
    return np.ndarray(shape, dtype, room, offset=-room.ctypes.data % 64)


class Call:
    """A library bound to its arguments, with room for its results. Calling it allocates nothing."""

    def __init__(self, library: Path, arguments: Sequence[np.ndarray], views: bool = False) -> None:
        self._library = ctypes.CDLL(str(library.resolve()))
        describe = self._library.kiln_describe
        describe.restype = POINTER(LibraryInfo)
        function = describe(ABI_VERSION).contents.functions[0].contents
        self._entry, self._function = function.call, ctypes.addressof(function)
        self._device_ops = function.device_ops
        self._message = ctypes.create_string_buffer(1024)
        options = CallOptions(ctypes.sizeof(CallOptions), message=ctypes.addressof(self._message), room=1024)
        self._options = ctypes.pointer(options)

        if len(arguments) != function.argument_count:
            raise KilnError(f"the library takes {function.argument_count} arguments, not {len(arguments)}")
        self.arguments = [allocate(argument.shape, argument.dtype) for argument in arguments]
        self._tensors = (Tensor * len(arguments))()
        for index, copy in enumerate(self.arguments):
            copy[...] = arguments[index]
            wanted = function.arguments[index].contents.type
            if copy.dtype != DTYPES[wanted]:
                raise KilnError(f"arg{index} is {copy.dtype}, but the library takes {DTYPES[wanted]}")
            shape = (c_int64 * copy.ndim)(*copy.shape)
            self._tensors[index] = Tensor(copy.ctypes.data, shape, None, copy.ndim, wanted)
        sizes = (c_int64 * function.size_count)()
        self._check(function.solve(self._function, self._tensors, sizes, self._options))

        workspace = c_size_t()
        self._check(function.measure(self._function, sizes, 0, None, ctypes.byref(workspace), self._options))
        self.workspace_bytes = workspace.value

        self._buffers = []
        self._slots = (ResultSlot * function.result_count)()
        for index in range(function.result_count):
            info = function.results[index].contents
            shape, strides = (c_int64 * info.rank)(), (c_int64 * info.rank)()
            self._check(function.measure(self._function, sizes, index, shape, None, self._options))
            buffer = allocate(list(shape), DTYPES[info.type])
            self._buffers.append(buffer)
            self._slots[index] = ResultSlot(buffer.ctypes.data, buffer.nbytes, shape, strides if views else None)

    def _check(self, status: int) -> None:
        if status != 0:
            raise KilnError(f"status {status}: {self._message.value.decode(errors='replace')}")

    def __call__(self) -> None:
        self._check(self._entry(self._function, self._tensors, self._slots, self._options))

    def results(self) -> list[np.ndarray]:
        """Calls once more, and gives the results where they lie."""
        self()
        arrays = []
        for slot, buffer in zip(self._slots, self._buffers, strict=True):
            owner = next(a for a in [buffer, *self.arguments] if 0 <= slot.data - a.ctypes.data <= a.nbytes)
            strides = [step * buffer.itemsize for step in slot.strides[: buffer.ndim]] if slot.strides else None
            offset = slot.data - owner.ctypes.data
            arrays.append(np.ndarray(slot.shape[: buffer.ndim], buffer.dtype, owner, offset, strides))
        return arrays


def check_results(found: Sequence[np.ndarray], expected: Sequence[np.ndarray]) -> None:
    """Integers must be equal, and floats close on the scale of their array."""
    for index, (ours, theirs) in enumerate(zip(found, expected, strict=True)):
        if ours.shape != theirs.shape:
            raise KilnError(f"out{index} has the shape {ours.shape}, not {theirs.shape}")
        if theirs.dtype.kind == "f":
            tolerance = (1e-8 if theirs.itemsize == 8 else 1e-3) * np.abs(theirs).max()
            wrong = ~(np.abs(ours - theirs) <= tolerance)
        else:
            wrong = ours != theirs
        if wrong.any():
            raise KilnError(f"out{index} is wrong in {wrong.sum()} of {wrong.size} elements")
