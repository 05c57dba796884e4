"""Finds the chain whose simulated photos have the field's statistics.

Steps are added, swapped and dropped one at a time, and all strengths are fitted anew after each
change. So blur is still found where noise has hidden it at first.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from robustlab.analysis.diagnosis.fitting import PRICE, PRICE_ON_TRIAL, Fit, Simulate
from robustlab.analysis.diagnosis.simulation import Chain, Simulation, Spreads
from robustlab.analysis.diagnosis.statistics import Statistics
from robustlab.analysis.diagnosis.suspects import SUSPECTS

_MOST_ROUNDS, _MOST_STEPS = 7, 6
_BLUR_AND_NOISE = [each for each in SUSPECTS if each.name in ("gaussian-blur", "gaussian-noise")]

# As fractions of the strength, or of 2 if it is more.
_SPREADS = (0.25, 0.45, 0.7, 1)
# How many times what chance gives one statistic a wider range must bring the deviations nearer.
_SPREAD_EVIDENCE = 12
_LEAST_DEVIATION = 0.05


def search(few: Simulation, every: Simulation, field: Statistics) -> tuple[Chain, Spreads]:
    """`few` simulates some of the photos of `every`."""

    def improved(chain: Chain, spreads: Spreads) -> Chain:
        return _improved(
            partial(few, spreads=spreads), partial(every, spreads=spreads), field, chain
        )

    chain = improved({}, {})
    spreads = _spreads(every, field, chain)
    # A mixture of levels of one corruption can pass for one level of another.
    return improved(chain, spreads) if spreads else chain, spreads


def _improved(few: Simulate, every: Simulate, field: Statistics, chain: Chain) -> Chain:
    near = partial(Fit, few, every, field)
    chain = _grown(near, chain)
    # Blur takes away fine detail and noise adds it, so it may be that neither helps alone.
    taken = {suspect.slot for suspect in chain}
    leap = chain | {each: 2.0 for each in _BLUR_AND_NOISE if each.slot not in taken}
    if leap != chain and not near(chain).is_close(chain):
        for _ in range(2):
            leap = near(leap).refined(leap)
        chain = min(chain, leap, key=lambda each: near(each).cost(each, PRICE_ON_TRIAL))
    chain = near(chain).pruned(chain, PRICE)
    return near(chain).refined(chain)


def _grown(near: Callable[[Chain], Fit], chain: Chain) -> Chain:
    for _ in range(_MOST_ROUNDS):
        fit = near(chain)
        cost = partial(fit.cost, price=PRICE_ON_TRIAL)
        best = min(map(fit.refined, fit.additions(chain)), key=cost)
        chain = fit.refined(chain, 1)
        if cost(best) >= cost(chain) - 1:
            break
        chain = fit.pruned(best, PRICE_ON_TRIAL) if len(best) > 2 else best
        if len(chain) >= _MOST_STEPS:
            break
    return chain


def _spreads(every: Simulation, field: Statistics, chain: Chain) -> Spreads:
    """Widens each step's range for as long as the photos come to vary more as the field's do."""

    def misfit(spreads: Spreads) -> float:
        simulated = every(chain, spreads)
        ours, theirs = (np.log(each.std(axis=0) + _LEAST_DEVIATION) for each in (simulated, field))
        chance = (1 / len(simulated) + 1 / len(field)) / 2
        return float(np.sum((ours - theirs) ** 2) / chance)

    found: Spreads = {}
    for suspect, strength in chain.items():
        for fraction in _SPREADS:
            wider = found | {suspect.slot: fraction * min(strength, 2)}
            if misfit(wider) > min(misfit(found) - _SPREAD_EVIDENCE, 0.85 * misfit(found)):
                break
            found = wider
    return found
