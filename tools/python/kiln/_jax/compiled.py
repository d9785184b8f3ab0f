"""A compiled JAX function: pytrees of JAX's arrays on the outside, and a kiln.Function within."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
import numpy as np

from .._build import build
from .._errors import ArgumentError, CompileError
from .._library import Function, TensorInfo
from . import private
from .staged import Staged

flatten = jax.tree_util.default_registry.flatten

# Gives an array whose memory no other array shares, and which the donated one has given up. XLA knows who else can
# see that memory, such as a NumPy view or a computation under way, and copies only then.
_take_over = jax.jit(lambda array: array, donate_argnums=0)


def _to_argument(leaf: Any, dtype: np.dtype[Any]) -> Any:
    """What `kiln.Function` takes for a leaf that is not yet a host array of the right type."""
    if isinstance(leaf, private.KeyArray):
        leaf = private.key_data(leaf)
    if isinstance(leaf, jax.core.Tracer):
        raise ArgumentError("a compiled function cannot be traced: use kiln.jit, which can")
    if isinstance(leaf, int | float | complex):
        return leaf
    if hasattr(leaf, "__jax_array__"):
        leaf = leaf.__jax_array__()
    if not isinstance(leaf, jax.Array | np.ndarray | np.generic):
        return leaf
    array = np.asarray(leaf)
    if array.dtype == jax.dtypes.float0:
        return np.zeros(array.shape, np.bool_)
    return array.astype(dtype) if array.dtype != dtype == jax.dtypes.canonicalize_dtype(array.dtype) else array


def _snapshot(constant: Any, dtype: np.dtype[Any]) -> Any:
    """The value that a closure had when it was traced. Only JAX's own arrays cannot change."""
    argument = _to_argument(constant, dtype)
    return argument if isinstance(constant, jax.Array) else np.array(argument, order="C")


def _result_maker(aval: Any, info: TensorInfo, adopt: Callable[[Any, Any], Any]) -> Callable[[Any], Any]:
    """A function from what kiln gives for a result to what JAX would."""
    if aval.dtype == jax.dtypes.float0:
        return lambda array: np.zeros(array.shape, aval.dtype)
    if jax.dtypes.issubdtype(aval.dtype, jax.dtypes.prng_key):
        wrap = private.key_wrapper(aval)
        return lambda array: wrap(adopt(jax.core.ShapedArray(array.shape, array.dtype), array))
    if info.bounded_axes or not all(isinstance(size, int) for size in aval.shape):
        return lambda array: adopt(jax.core.ShapedArray(array.shape, array.dtype, aval.weak_type), array)
    plain = jax.core.ShapedArray(aval.shape, aval.dtype, aval.weak_type)
    return lambda array: adopt(plain, array)


def _can_become(array: Any, aval: Any) -> bool:
    """Whether the array can stand for a result of that type."""
    own = array.aval
    is_same = own.shape == aval.shape and own.dtype == aval.dtype and own.weak_type == aval.weak_type
    return is_same and len(array.devices()) == 1


class Compiled:
    """Takes and returns what JAX's own compiled function would. `function` is the flat `kiln.Function`."""

    function: Function

    def __init__(self, staged: Staged, options: Mapping[str, Any]) -> None:
        if options.get("views"):
            raise ValueError("JAX has no views: use views=True with the graph's text")
        self.function = build(staged.text.encode(), staged.essence.encode(), **options)
        arguments, results, first = self.function.arguments, self.function.results, len(staged.constants)
        if len(arguments) != first + len(staged.kept) or len(results) != len(staged.result_types):
            raise CompileError("the graph has arguments or results that the function lacks, as mutable references do")
        self._in_tree, self._out_tree = staged.in_tree, staged.out_tree
        self._constants = [
            _snapshot(constant, info.dtype) for constant, info in zip(staged.constants, arguments, strict=False)
        ]
        self._kept = [(index, info.dtype) for index, info in zip(staged.kept, arguments[first:], strict=True)]
        self._host_array = private.ConcreteArray if jax.default_backend() == "cpu" else None
        adopt = private.adopter()
        self._makers = [_result_maker(*pair, adopt) for pair in zip(staged.result_types, results, strict=True)]
        # As triples of a result, its donor and the type that the donor must have to stand for it.
        self._updates = [
            (index, info.donor, aval)
            for index, (info, aval) in enumerate(zip(results, staged.result_types, strict=True))
            if info.donor is not None
            and staged.kept[info.donor - first] in staged.donated
            and info.type not in ("i4", "u4")  # JAX packs these two to a byte.
        ]

    def __repr__(self) -> str:
        return f"<compiled JAX function over {self.function}>"

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        leaves, tree = flatten((args, kwargs))
        if tree != self._in_tree:
            raise ArgumentError(f"the arguments and keywords must form {self._in_tree}, but form {tree}")
        return self.call_flat(leaves)

    def call_flat(self, leaves: Sequence[Any]) -> Any:
        arguments: list[Any] = self._constants.copy()
        for index, dtype in self._kept:
            leaf = leaves[index]
            kind = type(leaf)
            is_ready = kind is self._host_array or kind is float or (kind is np.ndarray and leaf.dtype == dtype)
            arguments.append(leaf if is_ready else _to_argument(leaf, dtype))
        if self._updates:
            return self._out_tree.unflatten(self._call_in_place(arguments))
        results = self.function(*arguments)
        if len(self._makers) == 1:
            return self._out_tree.unflatten((self._makers[0](results),))
        return self._out_tree.unflatten([make(result) for make, result in zip(self._makers, results, strict=True)])

    def _call_in_place(self, arguments: list[Any]) -> list[Any]:
        """A donated JAX array is deleted, as JAX would do, and its memory becomes the result. NumPy's stay."""
        updated: dict[int, Any] = {}
        out: list[Any] = [None] * len(self._makers)
        uses = Counter(map(id, arguments))
        for index, donor, aval in self._updates:
            array = arguments[donor]
            if type(array) is self._host_array and uses[id(array)] == 1 and _can_become(array, aval):
                updated[index] = _take_over(array)
                arguments[donor] = out[index] = updated[index].__dlpack__()
        results = self.function(*arguments, out=tuple(out))
        results = (results,) if len(out) == 1 else results
        return [updated[i] if i in updated else self._makers[i](result) for i, result in enumerate(results)]
