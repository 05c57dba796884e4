"""From every reading that is open to one, or to the few that the user must choose among."""

from dataclasses import dataclass, replace
from functools import cached_property

from robustlab.corruptions import CLEAN, Condition
from robustlab.errors import RobustLabError
from robustlab.models.settling import evidence
from robustlab.models.settling.classes import ClassOrder
from robustlab.models.settling.inputs import Input, Known, unscaled_inputs
from robustlab.models.settling.normalisation import Moments, fits_as_well, reproducing
from robustlab.models.settling.outcome import AS_SET
from robustlab.models.settling.question import Reason
from robustlab.models.settling.reordering import better_order, cross_fitted_hits, is_in_order
from robustlab.models.settling.scalings import Tones, is_well_known, neighbours, well_known
from robustlab.models.settling.trials import FIRST_LOOK, Hypothesis, Trials

_POOR_FIT = 0.25
_MUCH_LEFTOVER = 0.05
_NARROW_SPAN, _FULL_SPAN = 0.5, 0.8
_MOST_MISCALIBRATION = 4.0
_NEIGHBOURS_LEAD = 2.0
_POOR_ACCURACY = 0.5


@dataclass(frozen=True, eq=False)
class Finding:
    readings: list[Hypothesis]
    """The likeliest first."""
    reason: Reason | None = None
    """None if the first reading is decided."""
    probe: Condition = evidence.PROBES[0]
    """One that shows how they differ."""


@dataclass(frozen=True, eq=False)
class CandidateSearch:
    trials: Trials
    known: Known

    def find(self, orders: list[ClassOrder]) -> Finding:
        trials = self.trials
        readings = [Hypothesis(each, order) for each in self._likely_inputs for order in orders]
        best, *rivals = evidence.narrowed(trials, readings)
        if best.order.source != AS_SET and (order := self._better_order(best)):
            reordered = [Hypothesis(each, order) for each in self._likely_inputs]
            first, *others = evidence.narrowed(trials, reordered)
            return Finding([first, replace(first, order=best.order), *others], Reason.ORDER)
        if self._is_at_chance(best):
            if doubted := self._against_metadata(best):
                return doubted
            every = [Hypothesis(each, order) for each in self.inputs for order in orders]
            if len({each.choice for each in every}) > 1:
                count = trials.share(len(every), min(trials.few, 2 * FIRST_LOOK))
                every.sort(key=lambda each: -trials.hits(each, count).sum())
                return Finding(self._with_plainest(every), Reason.WEAK)
        tied = self._with_plainest([best, *rivals])
        if not trials.can_afford(1 + len(rivals), trials.most):
            return Finding(tied, Reason.TIE)
        if "scaling" not in self.known and (unusual := self._unusual(best, rivals, orders)):
            return unusual
        # The least likely is the quickest to differ.
        for rival in (each for each in reversed(rivals) if each.choice != best.choice):
            if probe := evidence.disagreement(trials, best, rival):
                return Finding(tied, Reason.TIE, evidence.PROBES[0] if probe == CLEAN else probe)
        return Finding([best])

    @cached_property
    def inputs(self) -> list[Input]:
        """All that are worth trying."""
        if "scaling" in self.known:
            return [each.changed(scaling=self.known["scaling"].value) for each in self._unscaled]
        return [
            each.changed(scaling=scaling)
            for each in self._unscaled
            for used in [each.preprocessing]
            for scaling in (*well_known(used.shape), *self._tones.standardising(used.channels))
            if scaling != "caffe" or used.channels == "bgr" or not self._may_be_bgr
        ]

    @cached_property
    def verified(self) -> list[Input]:
        """Those that reproduce the statistics of the first batch normalisation, if any do."""
        misfits = {each: self._misfit(each) for each in self.inputs} if self._moments else {}
        # Standardising hides a change of exposure, so it proves nothing unless there is none.
        trusted = [
            each
            for each in misfits
            if is_well_known(each.preprocessing.scaling) or self._tones.span > _FULL_SPAN
        ]
        return reproducing(misfits, trusted) if trusted else []

    @cached_property
    def _likely_inputs(self) -> list[Input]:
        inputs = [each for each in self.verified or self.inputs if self.trials.is_finite(each)]
        if not inputs:
            raise RobustLabError(f"{self.trials.name} gives scores that are NaN or infinite.")
        return inputs

    @cached_property
    def _unscaled(self) -> list[Input]:
        trials = self.trials
        return unscaled_inputs(trials.running.model, self.known, trials.sample.task, trials.frames)

    @property
    def _may_be_bgr(self) -> bool:
        return any(each.preprocessing.channels == "bgr" for each in self._unscaled)

    @cached_property
    def _tones(self) -> Tones:
        return Tones.of(self.trials.images(self.trials.frames[0].resize, self.trials.most))

    @cached_property
    def _moments(self) -> dict[Input, Moments]:
        if "scaling" in self.known or self.trials.frames[0].resize == "none":
            return {}
        stored = self.trials.running.model.first_normalisation()
        if stored is None:
            return {}
        return {each: Moments.measure(stored, self.trials, each) for each in self._unscaled}

    def _misfit(self, given: Input) -> float:
        return self._moments[given.unscaled].misfit(given.preprocessing.scaling)

    def _is_at_chance(self, reading: Hypothesis) -> bool:
        counts = (self.trials.first, self.trials.few, self.trials.most)
        return not any(evidence.beats_chance(self.trials, reading, count) for count in counts)

    def _better_order(self, best: Hypothesis) -> ClassOrder | None:
        trials, reading = self.trials, best
        if is_in_order(trials, best):
            return None
        if trials.hits(best, trials.few).mean() < _POOR_ACCURACY:
            # In a wrong order, the reading that fits best may be the one that predicts least.
            readings = [Hypothesis(each, best.order) for each in self._likely_inputs]
            enough = min(trials.few, max(2 * FIRST_LOOK, 6 * len(best.order.outputs)))
            count = trials.share(len(readings), enough)
            reading = max(readings, key=lambda each: cross_fitted_hits(trials, each, count).sum())
        return better_order(trials, reading, trials.few)

    def _against_metadata(self, stated: Hypothesis) -> Finding | None:
        doubted = {
            name
            for name in self.known.keys() & {"scaling", "channels"}
            if not self.known[name].is_certain
        }
        if not doubted:
            return None
        trials = self.trials
        wider = CandidateSearch(trials, {k: v for k, v in self.known.items() if k not in doubted})
        readings = [Hypothesis(each, stated.order) for each in wider._likely_inputs]
        top = max(readings, key=lambda each: trials.hits(each, trials.first).sum())
        hits, than = (trials.hits(each, trials.few) for each in (top, stated))
        if not evidence.clearly_better(hits, than) or self._is_at_chance(top):
            return None
        first, *others = evidence.narrowed(trials, readings)
        return Finding([first, stated, *others], Reason.METADATA)

    def _unusual(
        self, best: Hypothesis, rivals: list[Hypothesis], orders: list[ClassOrder]
    ) -> Finding | None:
        """The nearest of the usual scalings is not good enough."""
        trials, scaling = self.trials, best.input.preprocessing.scaling
        solved: list[Hypothesis] = []

        def asking(reason: Reason, *others: Hypothesis) -> Finding:
            readings = [best, *solved, *others, *rivals, *self._runners_up(orders)]
            return Finding(self._with_plainest(readings), reason)

        if moments := self._moments.get(best.input.unscaled):
            closest = min(well_known(best.input.preprocessing.shape), key=moments.misfit)
            exact, misfit = moments.solved(closest), moments.misfit(scaling)
            solved = [best.changed(scaling=each) for each in (exact, closest)]
            if not fits_as_well(misfit, moments.misfit(exact)) and evidence.disagreement(
                trials, best, solved[0]
            ):
                return asking(Reason.UNUSUAL)
            # Statistics that training left unfinished favour a larger gain than the true one.
            is_unfinished = moments.leftover(scaling) > _MUCH_LEFTOVER
            if not self.verified and (misfit > _POOR_FIT or is_unfinished):
                return asking(Reason.UNUSUAL)
        if self.verified:
            return None
        if self._tones.span < _NARROW_SPAN:
            return asking(Reason.NARROW)
        own = evidence.fit(trials, best, trials.few)
        if not is_well_known(scaling) or own.miscalibration > _MOST_MISCALIBRATION:
            return asking(Reason.UNUSUAL)
        for nearby in (best.changed(scaling=each) for each in neighbours(scaling)):
            other = evidence.fit(trials, nearby, trials.few)
            lead = own.behind(other, slack=True) + own.miscalibration - other.miscalibration
            if lead > _NEIGHBOURS_LEAD and evidence.disagreement(trials, best, nearby):
                return asking(Reason.UNUSUAL, nearby)
        return None

    def _runners_up(self, orders: list[ClassOrder]) -> list[Hypothesis]:
        usual = [each for each in self.inputs if is_well_known(each.preprocessing.scaling)]
        readings = [Hypothesis(each, order) for each in usual for order in orders]
        return [*evidence.doubts(self.trials, readings, self.trials.first)]

    def _with_plainest(self, readings: list[Hypothesis]) -> list[Hypothesis]:
        """Whoever is asked for a scaling looks for the commonest, however badly it scores."""
        if len({each.input.preprocessing.scaling for each in readings}) == 1:
            return readings
        return [*readings[:4], readings[0].changed(scaling="0..1"), *readings[4:]]
