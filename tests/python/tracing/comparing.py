"""Compares with JAX, down to tree structure and weak types."""

import os
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import jax
import numpy as np


class JaxTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.enterClassContext(mock.patch.dict(os.environ, KILN_CACHE_DIR=str(cls.folder)))

    def assert_alike(self, found, expected):
        self.assertEqual(jax.tree.structure(found), jax.tree.structure(expected))
        for ours, theirs in zip(jax.tree.leaves(found), jax.tree.leaves(expected), strict=True):
            self.assertIsInstance(ours, jax.Array)
            self.assertEqual(jax.typeof(ours), jax.typeof(theirs))
            if jax.dtypes.issubdtype(theirs.dtype, jax.dtypes.prng_key):
                ours, theirs = jax.random.key_data(ours), jax.random.key_data(theirs)
            if theirs.dtype in (np.float32, np.float64):
                np.testing.assert_array_max_ulp(np.asarray(ours), np.asarray(theirs), 4)
            else:
                np.testing.assert_array_equal(np.asarray(ours), np.asarray(theirs))
