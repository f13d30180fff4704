"""Bootstrap intervals and the paired bootstrap test, with sacreBLEU's resamples and formulas.

Every system on a test set gets the same resamples, so each is resampled once and compared with any other.
"""

import numpy as np

_RESAMPLES = 1000
_SEED = 12345


def resampled_sums(statistics: np.ndarray) -> np.ndarray:
    """[resamples, columns] from [sentences, columns]."""
    random, count = np.random.default_rng(_SEED), len(statistics)
    return np.stack(
        [np.bincount(random.choice(count, count), minlength=count) @ statistics for _ in range(_RESAMPLES)]
    )


def interval(resampled: np.ndarray) -> float:
    """Half the width of the 95% interval."""
    ordered, tail = np.sort(resampled), len(resampled) // 40
    return float(ordered[-tail - 1] - ordered[tail]) / 2


def p_value(difference: float, resampled_differences: np.ndarray) -> float:
    gaps = np.abs(resampled_differences)
    if not gaps.any():
        return 1.0  # sacreBLEU would call two equal outputs significantly different.
    return float(np.count_nonzero(gaps - gaps.mean() > abs(difference)) + 1) / (len(gaps) + 1)
