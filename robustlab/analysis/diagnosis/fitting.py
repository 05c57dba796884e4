"""Fits a chain's strengths to the field's statistics, and weighs changes to the chain."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from robustlab.analysis.diagnosis.distance import Matrix, evidence_scale
from robustlab.analysis.diagnosis.simulation import Chain
from robustlab.analysis.diagnosis.statistics import Statistics
from robustlab.analysis.diagnosis.suspects import SUSPECTS, Suspect

Simulate = Callable[[Chain], Statistics]

# The chi-squared that a step must remove. Chance gives one of the suspects about 8.
PRICE = 20
# While the chain grows, a step may be worth little until the next one is in.
PRICE_ON_TRIAL = 8
_FINALISTS = 3
_NUDGE = 0.15


class Fit:
    """Judges chains near `chain` on a few home photos, corrected by how all differ from those."""

    def __init__(self, few: Simulate, every: Simulate, field: Statistics, chain: Chain) -> None:
        self._few = few
        self._scale = evidence_scale(every({}), every(chain), field)
        self._target = field.mean(axis=0) - every(chain).mean(axis=0) + few(chain).mean(axis=0)

    def errors(self, chain: Chain) -> Matrix:
        return np.asarray(self._scale @ (self._target - self._few(chain).mean(axis=0)))

    def cost(self, chain: Chain, price: float, errors: Matrix | None = None) -> float:
        errors = self.errors(chain) if errors is None else errors
        misfit, expected = float(errors @ errors), len(errors)
        # Where much stays unexplained, a step has to remove a share of it, not just an amount.
        if misfit > expected:
            misfit = expected * (1 + math.log(misfit / expected))
        return misfit + price * len(chain) + PRICE / 2 * sum(each.doubt - 1 for each in chain)

    def is_close(self, chain: Chain) -> bool:
        """Whether chance and slack account for what is left."""
        return bool(np.mean(self.errors(chain) ** 2) <= 1)

    def refined(self, chain: Chain, passes: int = 2) -> Chain:
        """By Gauss-Newton steps."""
        for _ in range(passes if chain else 0):
            slopes = self._slopes(chain)
            moves = np.linalg.lstsq(slopes, self.errors(chain))[0].clip(-1, 1)
            tries = (_moved(chain, moves * share) for share in (1, 0.4))
            better = next((t for t in tries if self.cost(t, 0) < self.cost(chain, 0)), None)
            if better is None:
                break
            chain = better
            if np.abs(moves).max() < _NUDGE:
                break
        return chain

    def additions(self, chain: Chain) -> list[Chain]:
        """The most promising chains with one more suspect, or with one in place of its rival."""
        slopes = dict(zip(chain, self._slopes(chain).T, strict=True))
        guesses = [
            min(self._guesses(chain, each, slopes), key=lambda g: g[0])
            for each in SUSPECTS
            if each not in chain
        ]
        return [guess for _, guess in sorted(guesses, key=lambda g: g[0])[:_FINALISTS]]

    def _guesses(
        self, chain: Chain, suspect: Suspect, slopes: dict[Suspect, Matrix]
    ) -> Iterator[tuple[float, Chain]]:
        """The best between each two rungs, as if the other strengths followed in proportion."""
        others = {each: strength for each, strength in chain.items() if each.slot != suspect.slot}
        basis = np.reshape([slopes[each] for each in others], (len(others), len(self._target))).T
        follow = np.linalg.pinv(basis)
        rungs = (self.errors(others | {suspect: at}) for at in range(len(suspect.ladder) + 1))
        for rung, (low, high) in enumerate(pairwise(rungs)):
            start, end = (each - basis @ (follow @ each) for each in (low, high))
            along = start - end
            share = float(np.clip(start @ along / (along @ along + 1e-9), 0.05, 1))
            moves = (follow @ (low + share * (high - low))).clip(-1, 1)
            guess = _moved(others, moves) | {suspect: rung + share}
            yield self.cost(guess, PRICE_ON_TRIAL, start - share * along), guess

    def pruned(self, chain: Chain, price: float) -> Chain:
        """Without the steps that are not worth their price."""
        while chain:
            shorter = (
                self.refined({each: at for each, at in chain.items() if each is not dropped})
                for dropped in self._weakest(chain)
            )
            best = min(shorter, key=lambda each: self.cost(each, price))
            if self.cost(best, price) > self.cost(chain, price):
                break
            chain = best
        return chain

    def _weakest(self, chain: Chain) -> list[Suspect]:
        """The two that the others could best stand in for."""
        slopes = self._slopes(chain)
        variances = np.linalg.inv(slopes.T @ slopes + 1e-6 * np.eye(len(chain))).diagonal()
        worth = dict(zip(chain, np.square([*chain.values()]) / variances, strict=True))
        return sorted(chain, key=worth.__getitem__)[:2]

    def _slopes(self, chain: Chain) -> Matrix:
        """(D, steps): how fast each strength takes the errors away."""
        here = self.errors(chain)
        slopes = np.empty((len(here), len(chain)))
        for column, (suspect, strength) in enumerate(chain.items()):
            nudge = _NUDGE if strength + _NUDGE <= len(suspect.ladder) else -_NUDGE
            slopes[:, column] = (here - self.errors(chain | {suspect: strength + nudge})) / nudge
        return slopes


def _moved(chain: Chain, moves: Matrix) -> Chain:
    return {
        suspect: round(float(np.clip(strength + move, 0, len(suspect.ladder))), 2)
        for (suspect, strength), move in zip(chain.items(), moves, strict=True)
    }
