"""Compares sums.npy with NumPy's sums in double precision."""

import numpy as np
from generate import SAMPLES_A_MINUTE

samples = np.load("samples.npy", mmap_mode="r")
expected = np.add.reduceat(samples, range(0, len(samples), SAMPLES_A_MINUTE), dtype=np.float64)
np.testing.assert_allclose(np.load("sums.npy"), expected, rtol=1e-5, atol=1e-2)
print("The results are right.")
