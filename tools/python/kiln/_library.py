"""Compiled libraries and their entries."""

from __future__ import annotations

import functools
import inspect
import keyword
import operator
import os
import pickle
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import DTYPES, TYPE_NAMES, TYPE_NUMBERS
from ._device import DeviceArray
from ._errors import ArgumentError, LoadError, decode

AnyPath = str | os.PathLike[str]


@dataclass(frozen=True)
class TensorInfo:
    """An argument or result of an entry."""

    name: str  # "arg0" or "out0".
    source_name: str | None
    type: str  # As in "f32".
    dtype: np.dtype[Any]
    shape: tuple[int | str, ...]  # A symbolic size is its expression, as in "2*n + 1".
    bounded_axes: tuple[int, ...]  # Where the data decide the size, and `shape` has its bound.
    donor: int | None  # The argument that this result may overwrite.

    def __str__(self) -> str:
        sizes = (f"<={size}" if axis in self.bounded_axes else str(size) for axis, size in enumerate(self.shape))
        return f"{self.type}[{','.join(sizes)}]"


def _tensor_info(name: bytes, source_name: bytes | None, type_number: int, axes: Any, donor: int) -> TensorInfo:
    return TensorInfo(
        name=decode(name),
        source_name=decode(source_name) if source_name else None,
        type=TYPE_NAMES[type_number],
        dtype=DTYPES[type_number],
        shape=tuple(decode(text) if size < 0 else size for size, text, _ in axes),
        bounded_axes=tuple(axis for axis, (_, _, bounded) in enumerate(axes) if bounded),
        donor=donor if donor >= 0 else None,
    )


def _parameter_names(arguments: Sequence[TensorInfo]) -> list[str]:
    """The graph's own names, where Python allows them and they stand for one argument only."""
    uses = Counter(["out", *(name for info in arguments for name in (info.name, info.source_name))])
    return [
        name
        if (name := info.source_name or "").isidentifier() and not keyword.iskeyword(name) and uses[name] == 1
        else info.name
        for info in arguments
    ]


class Function(_native.Entry):
    """An entry of a compiled library.

    Call it with an array or number for each argument, by position or by name. It returns its one result, or a tuple
    of them. `out` gives arrays to write the results into: one, or a tuple with an array or None for each result.
    """

    __module__ = "kiln"

    library: Library
    name: str
    arguments: tuple[TensorInfo, ...]
    results: tuple[TensorInfo, ...]

    def __repr__(self) -> str:
        arguments = ", ".join(f"{argument.source_name or argument.name}: {argument}" for argument in self.arguments)
        return f"<kiln.Function {self.name}({arguments}) -> {self._result_text()}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, (self.library, self.name)

    def _result_text(self) -> str:
        text = ", ".join(map(str, self.results))
        return text if len(self.results) == 1 else f"({text})"

    @property
    def __signature__(self) -> inspect.Signature:
        parameters = [
            inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=str(info))
            for name, info in zip(_parameter_names(self.arguments), self.arguments, strict=True)
        ]
        out = inspect.Parameter("out", inspect.Parameter.KEYWORD_ONLY, default=None)
        return inspect.Signature([*parameters, out], return_annotation=self._result_text())


class Library(Mapping[str, Function]):
    """A compiled library, as a mapping from the names of its entries to functions. It takes the options of `load`."""

    __module__ = "kiln"

    def __init__(self, path: AnyPath, *, threads: int | None = None, views: bool = False) -> None:
        if threads is not None and threads < 1:
            raise ValueError(f"threads must be at least 1, but is {threads}")
        self._handle, (name, device, cpu, entries) = _native.open_library(os.fsencode(path))
        self.path = Path(path).absolute()
        self.name, self.device, self.cpu = decode(name), decode(device), decode(cpu)
        self._entries = {decode(entry[0]): (index, entry[1], entry[2]) for index, entry in enumerate(entries)}
        self._threads, self._views = threads or 0, views

    # Functions are made on demand: without a cycle, a library closes as soon as its last user is gone.
    def __getitem__(self, name: str) -> Function:
        index, arguments, results = self._entries[name]
        function = Function(self._handle, index, self._threads, self._views)
        function.library, function.name = self, name
        function.arguments = tuple(_tensor_info(*argument) for argument in arguments)
        function.results = tuple(_tensor_info(*result) for result in results)
        return function

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        return f"<kiln.Library {self.name} for {self.device}: {', '.join(self)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """By its path, as Python pickles a function by its name."""
        if not os.path.exists(self.path):
            raise pickle.PicklingError(f"a library pickles as its path, but {self.path} is gone: compile with `output`")
        return functools.partial(Library, threads=self._threads or None, views=self._views), (self.path,)

    def __deepcopy__(self, memo: object) -> Library:
        return self

    def upload(self, array: ArrayLike, device: int = 0) -> DeviceArray:
        """Copies an array to the GPU with that number, for the calls of a CUDA library."""
        host = np.asarray(array)
        if host.dtype not in TYPE_NUMBERS:
            raise ArgumentError(f"kiln has no arrays of the dtype {host.dtype}")
        memory = _native.upload_device_memory(self._handle, device, host.ravel().view(np.uint8))
        return DeviceArray(memory, device, TYPE_NUMBERS[host.dtype], host.shape)


def load(path: AnyPath, entry: str | None = None, *, threads: int | None = None, views: bool = False) -> Function:
    """Opens a library that `kiln compile` wrote, and gives one of its entries: by default the only one, or `main`.

    `threads` limits the threads of each call. With `views`, a result that only rearranges an argument or another
    result is a read-only view of it. Opening a library runs its code, so open only those that you trust.
    """
    library = Library(path, threads=threads, views=views)
    name = entry or (next(iter(library)) if len(library) == 1 else "main")
    if name not in library:
        raise LoadError(f"{library.path} has no entry '{name}': name one of {', '.join(library)}")
    return library[name]
