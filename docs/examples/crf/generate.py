"""Writes tagged sequences as sequences.npz, and the first weights and the rate as start.npz.  generate.py [COUNT]"""

import sys

import numpy as np

LENGTH, TAGS = 20, 64

if __name__ == "__main__":
    random, count = np.random.default_rng(0), int(sys.argv[1]) if sys.argv[1:] else 1600
    # Each tag is followed by one of the next three, which is what there is to learn.
    tags = (random.integers(TAGS, size=(count, 1)) + random.integers(1, 4, (count, LENGTH)).cumsum(axis=1)) % TAGS
    np.savez("sequences.npz", emissions=random.random((count, LENGTH, TAGS), np.float32), tags=tags)
    np.savez("start.npz", arg0=np.zeros((TAGS, TAGS), np.float32), arg3=np.float32(1))
