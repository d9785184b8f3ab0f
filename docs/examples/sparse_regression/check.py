"""Compares trained.npz with the same pass in NumPy."""

import numpy as np
from generate import BATCH, FEATURES, RATE, Rows


def train(rows: Rows) -> list[np.ndarray]:
    """The weights, the bias and each step's loss."""
    weights, bias, losses = np.zeros(FEATURES), np.zeros(()), []
    for start in range(0, len(rows["label"]) - BATCH + 1, BATCH):
        indices, values, labels = (rows[name][start : start + BATCH] for name in ("indices", "values", "label"))
        logits = (weights[indices] * values).sum(axis=1) + bias
        losses.append(np.mean(np.logaddexp(0, logits) - labels * logits))
        slopes = (1 / (1 + np.exp(-logits)) - labels) / BATCH
        np.subtract.at(weights, indices, RATE * slopes[:, None] * values)
        bias -= RATE * slopes.sum()
    return [weights, bias, np.array(losses)]


if __name__ == "__main__":
    trained = np.load("trained.npz")
    for key, expected in zip(trained, train(dict(np.load("rows.npz"))), strict=True):
        np.testing.assert_allclose(trained[key], expected, rtol=1e-4, atol=1e-5)
    print(f"The loss fell from {trained['out2'][0]:.2f} to {trained['out2'][-1]:.2f}.")
    print("The results are right.")
