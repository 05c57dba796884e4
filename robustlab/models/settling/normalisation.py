"""How well a scaling reproduces what a network's first batch normalisation remembers."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from robustlab.models.classifier import slices
from robustlab.models.files.statistics import InputStatistics
from robustlab.models.preprocessing import centre_and_spread
from robustlab.models.settling.inputs import Input
from robustlab.models.settling.scalings import rounded
from robustlab.models.settling.trials import Trials

Numbers = NDArray[np.float64]

_MOST_VALUES, _BATCH_VALUES = 1_000_000, 400_000
_FEWEST_IMAGES, _PLACES = 64, 200
# After a short training, the moving averages still hold some of their first zeros and ones.
# These are fractions of the most that they could hold, fine at both ends.
_LEFTOVERS = np.r_[0, np.geomspace(1e-3, 0.5, 40), 1 - np.geomspace(0.5, 1e-3, 60)][:, None]
_MOST_LEFTOVER = 0.7
_CLOSE_FIT, _LOOSE_FIT = 0.12, 0.4
_TINY = 1e-12


def fits_as_well(misfit: float, than: float) -> bool:
    """Moving averages lag behind the weights, so even the true reading can be well off."""
    return misfit <= 1.2 * than + 0.04


def reproducing(misfits: dict[Input, float], trusted: list[Input]) -> list[Input]:
    """The best trusted one and its equals, if it fits closely or far better than the rest."""
    best = min(trusted, key=misfits.__getitem__)
    scaling = best.preprocessing.scaling
    second = min(misfits[each] for each in misfits if each.preprocessing.scaling != scaling)
    if misfits[best] > max(_CLOSE_FIT, min(_LOOSE_FIT, second / 2)):
        return []
    return [each for each in misfits if fits_as_well(misfits[each], misfits[best])]


@dataclass(frozen=True, eq=False)
class Moments:
    """Activations are linear in each channel's gain and offset, so one pass serves all scalings.

    The terms are a constant, then each channel's pixels, then each channel's offset.
    """

    stored: InputStatistics
    means: Numbers
    """(filters, terms)."""
    covariances: Numbers
    """(filters, terms, terms)."""

    @classmethod
    def measure(cls, stored: InputStatistics, trials: Trials, given: Input) -> Self:
        """The scaling of `given` is ignored."""
        size = int(np.prod(given.preprocessing.shape))
        count = max(_FEWEST_IMAGES, _MOST_VALUES // size)
        images = given.preprocessing.resized(trials.sample.photos[:count])
        images = images[..., :: -1 if given.preprocessing.channels == "bgr" else 1]
        fixed = trials.running.model.signature.batch
        masks = np.eye(images.shape[3], dtype=np.float32)

        def received(inputs: NDArray[np.floating]) -> Numbers:
            trials.report()
            batch = trials.running.arranged(inputs, channels_first=given.channels_first)
            filled = np.resize(batch, (fixed or len(batch), *batch.shape[1:]))
            with trials.running.model.blamed():
                values = stored.activations(filled)[: len(batch)]
            values = values.reshape(len(batch), -1, values.shape[-1])
            # Neighbouring places say much the same. An odd step does not keep to the same columns.
            return values[:, :: values.shape[1] // _PLACES | 1].astype(float)

        blank = np.zeros_like(images[:1], np.float32)
        constant = received(blank)
        offsets = [received(blank + 255 * mask) - constant for mask in masks]
        sums, products, seen = np.zeros(()), np.zeros(()), 0
        for rows in slices(len(images), fixed or max(1, _BATCH_VALUES // size)):
            pixels = [received(images[rows] * mask) - constant for mask in masks]
            terms = np.stack(np.broadcast_arrays(constant, *pixels, *offsets))
            terms = terms.reshape(len(terms), -1, terms.shape[-1]).transpose(2, 0, 1).copy()
            sums, products = sums + terms.sum(axis=2), products + terms @ terms.transpose(0, 2, 1)
            seen += terms.shape[2]
        means = sums / seen
        return cls(stored, means, products / seen - means[:, :, None] * means[:, None])

    def misfit(self, scaling: str) -> float:
        """The typical error of a filter's mean and deviation, as a fraction of its deviation."""
        return float(self._misfits(scaling).min())

    def leftover(self, scaling: str) -> float:
        """How much of the moving averages is still their first zeros and ones."""
        return float(_LEFTOVERS[self._misfits(scaling).argmin(), 0] * self._most_leftover)

    def solved(self, start: str) -> str:
        """The one mean and deviation for all channels that fit best."""
        from scipy.optimize import least_squares

        def errors(guess: Numbers) -> Numbers:
            return self._errors(255 * guess[0], 255 * np.exp(guess[1]), guess[2:, None]).ravel()

        mean, deviation = centre_and_spread(start).mean(axis=1).astype(float) / 255
        first = np.array([mean, np.log(deviation), _LEFTOVERS[self._misfits(start).argmin(), 0]])
        bounds = np.array([[-2, -8, 0], [2, 3, _LEFTOVERS.max()]])
        found = least_squares(errors, np.clip(first, *bounds), bounds=bounds).x
        return rounded(found[:1], np.exp(found[1:2]))

    @property
    def _channels(self) -> int:
        return len(self.means[0]) // 2

    @property
    def _most_leftover(self) -> float:
        return float(np.clip(self.stored.variance.min(), 0, _MOST_LEFTOVER))

    def _misfits(self, scaling: str) -> Numbers:
        centre, spread = centre_and_spread(scaling).astype(float)
        if self._channels == 1:
            centre, spread = centre.mean(), spread.mean()
        return np.asarray(np.sqrt((self._errors(centre, spread, _LEFTOVERS) ** 2).mean(axis=1)))

    def _errors(self, centre: Numbers, spread: Numbers, fractions: Numbers) -> Numbers:
        leftovers = fractions * self._most_leftover
        gains = np.ones(self._channels) / spread
        weights = np.r_[1, gains, -centre * gains / 255]
        mean = (1 - leftovers) * (self.means @ weights)
        variance = (1 - leftovers) * (self.covariances @ weights @ weights)
        # Measured against what the images added, or a large leftover would excuse any scaling.
        stored = np.maximum(self.stored.variance - leftovers, 0) + _TINY
        variance = np.maximum(variance, 0) + _TINY
        shifts = (mean - self.stored.mean) / np.sqrt((variance + stored) / 2)
        return np.hstack([shifts, np.log(variance / stored) / 2])
