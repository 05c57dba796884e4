"""How far two sets of photos are apart, by the means of their statistics."""

import numpy as np
from numpy.typing import NDArray

from robustlab.analysis.diagnosis.statistics import Statistics

Matrix = NDArray[np.float64]

# No corruption matches a real fault exactly. A statistic may be off by this much, and by this
# fraction of how far the fault has moved it.
_SLACK, _SLACK_PER_CHANGE = 0.015, 0.08
# A statistic in which photos hardly vary still has to move this far to count as 1.
_SLIGHT = 0.06
# Correlations are weakened as if this many more photos had shown none.
_UNCORRELATED_PHOTOS = 6


def covariance(*sets: Statistics) -> Matrix:
    """Of one photo's statistics about the mean of its set."""
    centred = np.concatenate([each - each.mean(axis=0) for each in sets])
    found = np.einsum("ni,nj->ij", centred, centred)
    found += np.diag(found.diagonal()) * _UNCORRELATED_PHOTOS / len(centred)
    return np.asarray(found / len(centred))


def whitener(matrix: Matrix) -> Matrix:
    """Turns errors with this covariance into independent ones of size 1."""
    return np.linalg.inv(np.linalg.cholesky(matrix))


def evidence_scale(home: Statistics, simulated: Statistics, field: Statistics) -> Matrix:
    """A whitener for the gap between simulated and field means, if chance and slack were all."""
    chance = covariance(simulated, field) * (1 / len(simulated) + 1 / len(field))
    return whitener(chance + _slack(home, field, _SLACK))


def gaps(home: Statistics, simulated: Statistics, field: Statistics) -> tuple[float, float]:
    """From home and from simulated photos to the field's, beyond what chance gives.

    These are Mahalanobis distances: 1 is about as far as photos of one set vary.
    """
    spread = covariance(home, field)
    # At full strength, correlations would make a fault's fine shape count for more than its size.
    scale = whitener((spread + np.diag(spread.diagonal())) / 2 + _slack(home, field, _SLIGHT))
    chance = np.trace(scale @ spread @ scale.T) * (1 / len(home) + 1 / len(field))
    before, after = (
        np.sqrt(max(np.sum((scale @ (field.mean(axis=0) - each.mean(axis=0))) ** 2) - chance, 0))
        for each in (home, simulated)
    )
    return float(before), float(after)


def _slack(home: Statistics, field: Statistics, least: float) -> Matrix:
    change = field.mean(axis=0) - home.mean(axis=0)
    return np.diag(least**2 + (_SLACK_PER_CHANGE * change) ** 2)
