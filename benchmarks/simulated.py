"""Simulated answers for the benchmarks of speed and scale."""

import numpy as np

from errlens.core.inputs import Array


def zoo(items: int, models: int, classes: int = 10, handicap: float = 0) -> tuple[Array, Array]:
    """The truth, and a column for each of some models that share the items' difficulty."""
    rng = np.random.default_rng([items, models, classes, round(100 * handicap)])
    truth, difficulty = rng.integers(classes, size=(items, 1)), rng.normal(size=(items, 1))
    margin = (
        np.linspace(0.5, 2.5, models) - handicap - difficulty + rng.normal(size=(items, models))
    )
    return truth[:, 0], np.where(margin > 0, truth, rng.integers(classes, size=margin.shape))
