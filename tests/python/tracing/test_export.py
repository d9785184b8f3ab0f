"""kiln.export, kiln.truncate, and kiln.compile of JAX's objects."""

import inspect

import jax
import jax.export
import jax.numpy as jnp
import kiln
import numpy as np
from comparing import JaxTest

X = np.linspace(-1, 1, 6, dtype=np.float32).reshape(2, 3)
# Large enough for JAX to hoist.
TABLE = np.arange(4096, dtype=np.float32)


def model(unused, weights, x):
    return {"y": weights["scale"] * x + jnp.sum(TABLE * jnp.asarray(TABLE < 3) * weights["scale"])}


def positives(x):
    return kiln.truncate(-jnp.sort(-x), jnp.sum(x > 0))


ARGUMENTS = 1.0, {"scale": np.float32(2)}, X


class Compiling(JaxTest):
    def test_lowered_and_exported(self):
        jitted = jax.jit(model)
        for graph in jitted.trace(*ARGUMENTS), jitted.lower(*ARGUMENTS), jax.export.export(jitted)(*ARGUMENTS):
            compiled = kiln.compile(graph)
            self.assert_alike(compiled(*ARGUMENTS), jitted(*ARGUMENTS))
        self.assertRaisesRegex(kiln.ArgumentError, "must form", compiled, X)
        self.assertRaisesRegex(kiln.ShapeError, r"but is f32\[3,2\]", compiled, *ARGUMENTS[:2], X.T)
        self.assertRaisesRegex(kiln.ArgumentError, "cannot be traced", jax.jit(compiled), *ARGUMENTS)

    def test_symbolic_and_for_several_platforms(self):
        rows = jax.ShapeDtypeStruct(jax.export.symbolic_shape("b, 3"), np.float32)
        compiled = kiln.compile(jax.export.export(jax.jit(lambda x: x * 2), platforms=["cuda", "cpu"])(rows))
        for x in X, X[:1]:
            self.assert_alike(compiled(x), jnp.asarray(x * 2))

    def test_jax_arrays_are_read_where_they_lie_and_never_written(self):
        for dtype in jnp.float32, jnp.bfloat16:
            x = jnp.asarray(X, dtype)
            turn = kiln.compile(kiln.export(jnp.transpose, x), views=True)
            self.assertEqual(turn(x).ctypes.data, x.unsafe_buffer_pointer())
            self.assertRaisesRegex(kiln.ArgumentError, "writable", turn, x, out=jnp.zeros((3, 2), dtype))


class Exporting(JaxTest):
    def test_links_and_descriptors_are_written_through(self):
        link, log = self.folder / "link.mlir", self.folder / "log"
        link.symlink_to("target.mlir")
        self.assertEqual(kiln.export(jnp.sin, X, path=link), (self.folder / "target.mlir").read_text())
        log.write_text("before\n")
        with log.open("a") as stream:
            text = kiln.export(jnp.sin, X, path=f"/dev/fd/{stream.fileno()}")
        self.assertEqual(log.read_text(), "before\n" + text)

    def test_a_failed_write_names_the_path(self):
        self.assertRaisesRegex(FileNotFoundError, "'absent/x.mlir'", kiln.export, jnp.sin, X, path="absent/x.mlir")

    def test_names_lines_and_constants(self):
        path = self.folder / "model.mlir"
        self.assertEqual(kiln.export(model, *ARGUMENTS, path=path), path.read_text())
        self.assertIn(f'test_export.py":{inspect.getsourcelines(model)[1] + 1}:', path.read_text())
        function = kiln.compile(path)
        self.assertEqual([info.source_name for info in function.arguments], ["unused", "weights['scale']", "x"])
        np.testing.assert_array_equal(function(0.0, 2.0, x=X), 2 * X + 6)

    def test_symbolic_static_and_donated(self):
        def add(x, y, factor):
            return x + y * factor

        for function in add, jax.jit(add, static_argnums=2), kiln.jit(add, static_argnames="factor"):
            options = {"static_argnums": 2} if function is add else {}
            text = kiln.export(function, X, X, 3, shapes=["rows, ...", "rows, _", None], **options)
            compiled = kiln.compile(text)
            self.assertEqual(repr(compiled), "<kiln.Function main(x: f32[rows,3], y: f32[rows,3]) -> f32[rows,3]>")
            np.testing.assert_allclose(compiled(X[:1], X[1:]), X[:1] + 3 * X[1:], rtol=1e-6)
        donating = kiln.export(jax.jit(add, donate_argnums=1), X, X, kwargs={"factor": 2.0})
        self.assertEqual(kiln.compile(donating).results[0].donor, 1)

    def test_truncate(self):
        x = np.float32([3, -1, 4, -1, 5])
        for function in positives, kiln.jit(positives), kiln.compile(kiln.export(positives, x, shapes=["n"])):
            np.testing.assert_array_equal(function(x), [5, 4, 3])
            np.testing.assert_array_equal(function(-np.abs(x)), [])
        self.assert_alike(kiln.jit(lambda x, n: kiln.truncate(x, n, axis=-1))(X, 2), jnp.asarray(X[:, :2]))
        self.assertRaisesRegex(ValueError, "no axis 2", kiln.truncate, X, 1, 2)
        self.assertRaisesRegex(TypeError, "one integer", kiln.truncate, X, 1.5)
