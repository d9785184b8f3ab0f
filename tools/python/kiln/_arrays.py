"""Element types, and the rare kinds of argument and result, which the extension leaves to Python."""

from typing import Any, TypeAlias

import numpy as np

from ._errors import ArgumentError, decode

try:
    import ml_dtypes
except ImportError:
    ml_dtypes = None

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]


def _narrow(name: str, size: int) -> np.dtype[Any]:
    """Without ml_dtypes, a type that NumPy lacks is raw bytes, as in the files that NumPy saves."""
    return np.dtype(getattr(ml_dtypes, name, f"V{size}"))


# In the order of KilnDataType.
_TYPES: dict[str, np.dtype[Any]] = {
    "bool": np.dtype(np.bool_),
    "i4": _narrow("int4", 1),
    **{f"i{bits}": np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)},
    "u4": _narrow("uint4", 1),
    **{f"u{bits}": np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64)},
    "f8e4m3fn": _narrow("float8_e4m3fn", 1),
    "f8e5m2": _narrow("float8_e5m2", 1),
    "f16": np.dtype(np.float16),
    "bf16": _narrow("bfloat16", 2),
    "f32": np.dtype(np.float32),
    "f64": np.dtype(np.float64),
    "c64": np.dtype(np.complex64),
    "c128": np.dtype(np.complex128),
}
_NARROW = {"i4", "u4", "f8e4m3fn", "f8e5m2", "bf16"}
TYPE_NAMES = tuple(_TYPES)
DTYPES = tuple(_TYPES.values())
TYPE_NUMBERS = {dtype: number for number, dtype in enumerate(DTYPES) if dtype.type is not np.void}


def _adapt_number(number: Any, label: str, type_name: str) -> Array:
    """A number takes its argument's type, unless that is of a lesser kind."""
    dtype = _TYPES[type_name]
    if type_name == "bool":
        fits = isinstance(number, bool | np.bool_)
    elif type_name[0] in "iu":
        fits = isinstance(number, int | np.integer | np.bool_)
    else:
        fits = type_name[0] == "c" or not isinstance(number, complex | np.complexfloating)
    if not fits or dtype.type is np.void:
        hint = ", which needs ml_dtypes" if fits else ""
        raise ArgumentError(f"{label} must be {type_name}, but is the {type(number).__name__} {number}{hint}")
    if type_name[0] in "iu":
        count = 1 << int(type_name[1:])
        lowest = -count // 2 if type_name[0] == "i" else 0
        if not lowest <= int(number) < lowest + count:
            raise OverflowError(f"{label} must be {type_name}, which cannot hold {number}")
    return np.array(number.item() if isinstance(number, np.generic) else number, dtype)


def adapt(value: Any, name: bytes, source_name: bytes | None, type_number: int, refusal: Exception | None) -> Array:
    """Gives an array that compiled code can read, or raises. `refusal` is what DLPack's exporter said."""
    label = decode(name + b" (" + source_name + b")" if source_name else name)
    type_name, dtype = TYPE_NAMES[type_number], DTYPES[type_number]
    if isinstance(value, int | float | complex | np.number | np.bool_):
        return _adapt_number(value, label, type_name)
    if not hasattr(value, "__array__") and not hasattr(value, "__dlpack__"):
        raise ArgumentError(f"{label} must be an array of {type_name}, but is a {type(value).__name__}")
    try:
        array = value if isinstance(value, np.ndarray) else np.asarray(value.__array__())
    except Exception as error:
        reason = refusal if hasattr(value, "__dlpack__") else error
        raise ArgumentError(f"{label} cannot be read from this {type(value).__name__}: {reason}") from reason
    if type_name in _NARROW and array.dtype == np.dtype(f"V{dtype.itemsize}"):
        return array.view(dtype)
    native = array.dtype.newbyteorder("=")
    if native != dtype and native not in TYPE_NUMBERS:
        raise ArgumentError(f"{label} must be an array of {type_name}, but has the dtype {array.dtype}")
    return np.require(array, native, ["ALIGNED", "C_CONTIGUOUS"])


class _Window:
    """The base of a view. It keeps the memory's owner alive."""

    def __init__(self, owner: object, interface: dict[str, Any]) -> None:
        self.owner = owner
        self.__array_interface__ = interface


def view(owner: object, address: int, dtype: np.dtype[Any], shape: tuple[int, ...], strides: tuple[int, ...]) -> Array:
    """A read-only array in another's memory. Strides are in elements."""
    if 0 in shape:
        return np.empty(shape, dtype)
    size = dtype.itemsize
    layout = {"data": (address, True), "shape": shape, "strides": tuple(size * stride for stride in strides)}
    return np.asarray(_Window(owner, {"version": 3, "typestr": f"|V{size}", **layout})).view(dtype)
