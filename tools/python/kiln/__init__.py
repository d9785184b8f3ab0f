"""Compiles StableHLO graphs and JAX functions to native libraries, and calls those on NumPy and DLPack arrays."""

from . import _native
from ._cache import clear_cache
from ._compile import compile
from ._device import DeviceArray
from ._errors import ArgumentError, CompileError, Error, LoadError, ShapeError
from ._library import Function, Library, TensorInfo, load
from ._tracing import export, jit, truncate

__version__: str = _native.version
__all__ = [
    "ArgumentError",
    "CompileError",
    "DeviceArray",
    "Error",
    "Function",
    "Library",
    "LoadError",
    "ShapeError",
    "TensorInfo",
    "clear_cache",
    "compile",
    "export",
    "jit",
    "load",
    "truncate",
]
