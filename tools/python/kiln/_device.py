"""Arrays that stay on a GPU."""

import math
from typing import Any

import numpy as np

import kiln

from ._arrays import DTYPES, TYPE_NAMES, Array

_DLPACK_CUDA = 2


class DeviceArray:
    """An array in a GPU's memory. Pass it to a call, to a `from_dlpack`, or to `numpy.asarray` for a copy."""

    __module__ = "kiln"

    def __init__(self, memory: object, device_id: int, type_number: int, shape: tuple[int, ...]) -> None:
        self._memory, self._device_id, self._type_number, self._shape = memory, device_id, type_number, shape

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return DTYPES[self._type_number]

    def __repr__(self) -> str:
        sizes = ",".join(map(str, self.shape))
        return f"<kiln.DeviceArray {TYPE_NAMES[self._type_number]}[{sizes}] on cuda:{self._device_id}>"

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CUDA, self._device_id

    def __dlpack__(
        self, *, stream: object = None, max_version: object = None, dl_device: object = None, copy: bool | None = None
    ) -> Any:
        # The call that made this array has waited for it, so it is ready on any stream.
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("a kiln.DeviceArray is exported only where it lies")
        return kiln._native.export_device_memory(self._memory, self._type_number, self.shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a kiln.DeviceArray must be copied to reach the host")
        elements = kiln._native.download_device_memory(self._memory)
        return np.asarray(np.frombuffer(elements, self.dtype, math.prod(self.shape)).reshape(self.shape), dtype)
