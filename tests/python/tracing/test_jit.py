"""kiln.jit must give what jax.jit gives."""

import collections
import copy
import ctypes
import dataclasses
import functools
import pickle
import subprocess
import warnings
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import jax
import jax.numpy as jnp
import kiln
import numpy as np
from comparing import JaxTest
from places import STAND_IN_DRIVER
from toolkit import need_toolkit

X = np.linspace(-1, 1, 6, dtype=np.float32).reshape(2, 3)
Pair = collections.namedtuple("Pair", "first second")


@kiln.jit(static_argnums=1)
def raised(x, power):
    return x ** int(power)


class Semantics(JaxTest):
    def agrees(self, function, *calls, **options):
        ours, theirs = kiln.jit(function, **options), jax.jit(function, **options)
        for call in calls * 2:
            args, kwargs = call if isinstance(call[-1], dict) else (call, {})
            self.assert_alike(ours(*args, **kwargs), theirs(*args, **kwargs))

    def test_pytrees_keywords_and_unused_arguments(self):
        def function(unused, pair, *, extra):
            return {"sum": pair.first + extra["y"][0], "same": pair.second, "constant": 3, "nothing": None}

        self.agrees(function, ((X, Pair(jnp.asarray(X), X.T)), {"extra": {"y": [X[0]], "z": None}}))
        self.agrees(lambda x: None, (X,))

    def test_numbers_and_weak_types(self):
        self.agrees(
            lambda x: x * 2, (1.5,), (3,), (True,), (1j,), (np.float32(2),), (np.float64(2),), (jnp.asarray(2.0),)
        )
        self.agrees(lambda x, y: x * y, (X.astype(jnp.bfloat16), 2.0), (jnp.asarray(X, jnp.bfloat16), jnp.float32(2)))
        self.assertRaises(OverflowError, kiln.jit(lambda x: x + 1), 2**40)

    def test_x64_on_and_off(self):
        third = kiln.jit(lambda x, n: x / 3 + n)
        self.addCleanup(jax.config.update, "jax_enable_x64", False)
        for enabled in False, True, False:
            jax.config.update("jax_enable_x64", enabled)
            arguments = X.astype(np.float64), np.arange(3)
            self.assert_alike(third(*arguments), third.jax_jitted(*arguments))

    def test_narrow_types(self):
        self.agrees(lambda x: x + x, (jnp.array([1, -3, 2], jnp.int4),), (jnp.array([1, -3], jnp.float8_e4m3fn),))

    def test_empty_arrays(self):
        self.agrees(lambda x: (x + 1, x.sum()), (jnp.zeros((0, 3)),))

    def test_static_arguments(self):
        def function(x, power, mode="sum"):
            return getattr(jnp, mode)(x**power)

        calls = (X, 2), (X, 3, "max"), ((X,), {"power": 2, "mode": "min"})
        self.agrees(function, *calls, static_argnames=["power", "mode"])
        self.agrees(lambda x, y: x + y, (1, 1), (1, 1.0), static_argnums=-1)
        self.assertRaisesRegex(ValueError, "hashable", kiln.jit(function, static_argnums=1), X, [2])
        self.assert_alike(kiln.jit(jax.jit(function, static_argnums=2))(X, 1, "max"), jnp.float32(1))

    def test_random_keys(self):
        def draw(key):
            key, other = jax.random.split(key)
            return key, jax.random.randint(other, (4,), 0, 1000)

        self.agrees(draw, (jax.random.key(1),), (jax.random.key(2),), (jax.random.PRNGKey(3),))

    def test_gradient_by_an_integer(self):
        gradients = kiln.jit(jax.grad(lambda x, n: x * n, (0, 1), allow_int=True))(2.0, 3)
        self.assertEqual((gradients[0], gradients[1].dtype), (3, jax.dtypes.float0))

    def test_closures_keep_their_values(self):
        for offset, size in (1, 4096), (2, 4096), (1, 300_000), (2, 300_000):
            table, other = np.arange(size, dtype=np.float32) + offset, jnp.ones(size)
            lookup = kiln.jit(functools.partial(lambda table, other, i: (table * other)[i], table, other))
            with warnings.catch_warnings(action="error", category=UserWarning):
                self.assertEqual(lookup(5), 5 + offset)
            table[5] = 0
            self.assertEqual(lookup(5), 5 + offset)

    def test_small_constants_are_compiled_in(self):
        lowered = kiln.jit(lambda x: x[np.arange(4096) % 2]).lower(X)
        self.assertEqual(len(lowered.compile().function.arguments), 1)

    def test_methods(self):
        @jax.tree_util.register_dataclass
        @dataclasses.dataclass
        class Layer:
            weight: jax.Array

            @kiln.jit
            def apply(self, x):
                """Scales."""
                return self.weight * x

        class Scaler:
            @kiln.jit(static_argnums=0)
            def apply(self, x):
                return 2 * x

        for instance in Layer(jnp.float32(2)), Scaler():
            self.assert_alike(instance.apply(X), jnp.asarray(2 * X))
        self.assertEqual((Layer.apply.__name__, Layer.apply.__doc__), ("apply", "Scales."))

    def test_within_transformations(self):
        square = kiln.jit(lambda x: x * x)
        self.assertEqual(jax.grad(square)(3.0), 6)
        self.assert_alike(jax.vmap(square)(X), jnp.asarray(X * X))
        self.assertEqual(kiln.jit(lambda x: square(x) + 1)(3.0), 10)
        self.assertEqual(jax.grad(lambda y: kiln.jit(lambda x: x * y)(4.0))(1.0), 4)
        with jax.disable_jit():
            self.assertEqual(kiln.jit(lambda x: 1 if x > 0 else 2)(1.0), 1)

    def test_ahead_of_time(self):
        lowered = raised.lower(X, 2)
        self.assertIn("stablehlo.multiply", lowered.as_text())
        for compiled in lowered.compile(), raised.trace(X, 2).lower().compile(), kiln.compile(lowered):
            self.assertIsInstance(compiled.function, kiln.Function)
            self.assert_alike(compiled(X), jnp.asarray(X * X))

    def test_on_a_gpu(self):
        need_toolkit()
        ctypes.CDLL(STAND_IN_DRIVER)
        step = kiln.jit(lambda state, x: (state + x, x * 2), target="cuda", donate_argnums=0)
        self.assert_alike(step(jnp.array(X), 2.0), step.jax_jitted(jnp.array(X), 2.0))

    def test_pickles_and_copies(self):
        for function in raised, kiln.jit(pow, static_argnums=1):
            for twin in pickle.loads(pickle.dumps(function)), copy.deepcopy(function):
                self.assert_alike(twin(X, 2), jnp.asarray(X * X))

    def test_errors(self):
        with jax.debug_nans(True):
            self.assertRaises(FloatingPointError, kiln.jit(jnp.log), -1.0)
        state = jax.new_ref(jnp.zeros(3))
        self.assertRaisesRegex(kiln.CompileError, "mutable references", kiln.jit(lambda: state.__setitem__(0, 1.0)))
        self.assertRaisesRegex(TypeError, "str", kiln.jit(lambda x: x), "text")
        printing = kiln.jit(lambda x: jax.debug.print("{}", x))
        self.assertRaisesRegex(kiln.CompileError, "test_jit.py", printing, X)


class Donation(JaxTest):
    def setUp(self):
        self.step = kiln.jit(lambda table, index: (table.at[index].add(1), table[0]), donate_argnums=0)

    def test_updates_in_place(self):
        table = jnp.zeros(1000)
        address = table.unsafe_buffer_pointer()
        for _ in range(3):
            old, (table, _) = table, self.step(table, 7)
            self.assertTrue(old.is_deleted())
            self.assertEqual(table.unsafe_buffer_pointer(), address)
        self.assert_alike(table, jnp.zeros(1000).at[7].set(3))

    def test_spares_what_others_can_see(self):
        plain, viewed = np.zeros(1000, np.float32), jnp.zeros(1000)
        view = np.asarray(viewed)
        aligned = kiln.compile(jax.jit(jnp.abs).lower(plain)).function(plain)
        for table in plain, viewed, jax.device_put(aligned):
            self.assertEqual(self.step(table, 7)[0][7], 1)
        self.assertFalse(plain.any() or view.any() or aligned.any())

    def test_one_array_twice(self):
        x = jnp.arange(4.0)
        self.assert_alike(kiln.jit(lambda x, y: x + y[::-1], donate_argnums=0)(x, x), jnp.full(4, 3, jnp.float32))


class Caching(JaxTest):
    def test_traces_once_and_compiles_once(self):
        traced = []

        def function(x):
            traced.append(x.shape)
            return x * 5

        with mock.patch("subprocess.run", wraps=subprocess.run) as compiler:
            first = kiln.jit(function)
            for x in X, X + 1, X[0]:
                self.assert_alike(first(x), jnp.asarray(x * 5))
            self.assertEqual((traced, compiler.call_count), ([(2, 3), (3,)], 2))
            first.clear_cache()
            self.assert_alike(first(X), jnp.asarray(X * 5))
            self.assertEqual((len(traced), compiler.call_count), (3, 2))
            jax.clear_caches()
            first(X)
            self.assertEqual((len(traced), compiler.call_count), (4, 2))

    def test_threads_share_one_compilation(self):
        triple = kiln.jit(lambda x: x * 3, cache=False)
        with mock.patch("subprocess.run", wraps=subprocess.run) as compiler, ThreadPoolExecutor(4) as pool:
            self.assertEqual((list(pool.map(triple, range(4))), compiler.call_count), ([0, 3, 6, 9], 1))

    def test_names_are_the_functions_own(self):
        for name, function in ("a", lambda a: -a), ("b", lambda b: -b):
            self.assertEqual(kiln.jit(function).lower(X).compile().function.arguments[0].source_name, name)
