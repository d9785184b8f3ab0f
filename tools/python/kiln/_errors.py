"""The exceptions, and which of them each status of a library becomes."""


class Error(Exception):
    """Whatever kiln refuses or fails to do. `status` is the library's KilnStatus, where there is one."""

    __module__ = "kiln"
    status: int | None = None


class ArgumentError(Error, TypeError):
    """An argument is missing or has the wrong type, rank or device, or `out` cannot be written."""

    __module__ = "kiln"


class ShapeError(Error, ValueError):
    """An array has the wrong shape, or the sizes fail one of the graph's assertions."""

    __module__ = "kiln"


class LoadError(Error, OSError):
    """The file is not a library that this kiln can load, or it lacks the entry."""

    __module__ = "kiln"


class CompileError(Error):
    """The compiler refused the graph or its options."""

    __module__ = "kiln"


_CLASS_OF_STATUS = {1: ArgumentError, 2: ShapeError, 7: LoadError}
_NO_MEMORY = 4


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


def error_of_status(status: int, message: bytes) -> Exception:
    if status == _NO_MEMORY:
        return MemoryError(decode(message))
    error = _CLASS_OF_STATUS.get(status, Error)(decode(message))
    error.status = status
    return error
