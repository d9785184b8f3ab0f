"""Checks that the weights in trained.npz have learnt the rule by which generate.py chose the tags."""

import numpy as np
from generate import TAGS

transitions, losses = np.load("trained.npz").values()
distances = (np.argsort(transitions, axis=1)[:, -3:] - np.arange(TAGS)[:, None]) % TAGS
np.testing.assert_array_equal(np.sort(distances, axis=1), [[1, 2, 3]] * TAGS)
print(f"The loss fell from {losses[0]:.0f} to {losses[-1]:.0f}.")
print("The results are right.")
