"""One bootstrap for any statistic: Rubin's, which gives each independent unit a random weight.

No weight is ever zero, so no sample loses a model, a class or a rare outcome.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from vlmbook.stats.estimates import Z, t_quantile

MIN_UNITS = 5
_WEIGHTS_AT_ONCE = 4_000_000


def bootstrap(
    statistic: Callable[[np.ndarray], np.ndarray], units: ArrayLike, *, samples: int = 2000, seed: int = 0
) -> np.ndarray:
    """The statistic under random weights, a row for each sample.

    statistic: takes weights, a row for each sample and a column for each unit, and returns a row for each sample.
    units: how many there are, or the size of each column. Units that are alike can share a column of their
        number, and a column of size 0.25 is a quarter of a unit of prior belief.
    """
    sizes = np.ones(int(np.asarray(units))) if np.ndim(units) == 0 else np.asarray(units, float)
    rng, batch = np.random.default_rng(seed), max(1, _WEIGHTS_AT_ONCE // len(sizes))
    batches = [min(batch, samples - start) for start in range(0, samples, batch)]
    return np.concatenate([statistic(rng.gamma(sizes, size=(count, len(sizes)))) for count in batches])


def small_sample_factor(units: ArrayLike) -> np.ndarray:
    """How much to widen a bootstrap over few units: to Student's t, and to an unbiased variance."""
    count = np.maximum(units, MIN_UNITS)
    return t_quantile(count - 1) / Z * np.sqrt((count + 1) / (count - 1))
