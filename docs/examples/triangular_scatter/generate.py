"""Writes packed.npy: the lower triangles of random matrices, one to a row.  generate.py [MATRICES]"""

import sys

import numpy as np

ORDER = 79

if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 500
    np.save("packed.npy", np.random.default_rng(0).standard_normal((count, ORDER * (ORDER + 1) // 2), np.float32))
