"""Compares matrices.npz with what NumPy unpacks."""

import numpy as np
from generate import ORDER

packed = np.load("packed.npy")
expected = np.zeros((len(packed), ORDER, ORDER), np.float32)
expected[:, *np.tril_indices(ORDER)] = packed
# The steps are stacked, and a short last one is padded.
matrices = np.load("matrices.npz")["out0"].reshape(-1, ORDER, ORDER)[: len(packed)]
np.testing.assert_array_equal(matrices, expected)
print("The results are right.")
