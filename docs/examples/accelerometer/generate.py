"""Writes samples.npy: a sensor that lies flat and shakes, sampled at 5 kHz.  generate.py [MINUTES]"""

import sys
from pathlib import Path

import numpy as np

SAMPLES_A_MINUTE = 300_000
GRAVITY = np.array([0, 0, 9.81], np.float32)


def write_samples(path: Path, minutes: float) -> None:
    random = np.random.default_rng(0)
    samples = np.lib.format.open_memmap(path, "w+", np.float32, (round(minutes * SAMPLES_A_MINUTE), 3))
    for start in range(0, len(samples), SAMPLES_A_MINUTE):
        minute = samples[start : start + SAMPLES_A_MINUTE]
        minute[:] = GRAVITY + random.random(minute.shape, np.float32) - 0.5
    samples.flush()


if __name__ == "__main__":
    write_samples(Path("samples.npy"), float(sys.argv[1]) if sys.argv[1:] else 5.5)
