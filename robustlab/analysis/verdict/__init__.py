"""Which model to use, where it still breaks, what it costs, and how far to trust all this."""

from robustlab.analysis.comparison import MEAN
from robustlab.analysis.metric import chance, metric
from robustlab.analysis.results import Results, remembered
from robustlab.analysis.verdict import decision, sentences
from robustlab.analysis.verdict.doubts import doubts
from robustlab.analysis.verdict.field import with_field
from robustlab.analysis.verdict.remarks import remarks
from robustlab.analysis.verdict.value import Doubt, Regression, Standing, Verdict, WeakSpot

__all__ = ["MEAN", "Doubt", "Regression", "Standing", "Verdict", "WeakSpot", "verdict"]


def _offline(results: Results) -> list[Doubt]:
    trial = results.run.manifest.network_trial
    return [Doubt("offline", str(trial))] if trial and trial.offline else []


@remembered
def verdict(results: Results) -> Verdict:
    if results.baseline is None or not decision.standings(results):
        unfinished = tuple(Doubt("incomplete", note) for note in results.notes)
        return Verdict(metric(results), chance(results), sentences.NO_MODEL, doubts=unfinished)
    judged = decision.judged(results)
    found = Verdict(
        metric(judged),
        chance(judged),
        sentences.headline(judged),
        baseline=results.baseline,
        recommended=decision.recommended(judged),
        tests=decision.ranked_tests(judged),
        ranking=decision.standings(judged),
        weak_spots=decision.all_weak_spots(judged),
        regressions=decision.regressions(judged),
        sampled=bool(results.sample_sizes()),
        doubts=(*doubts(results), *_offline(results)),
        reasons=tuple(sentences.reasons(judged)),
        remarks=tuple(remarks(results)),
    )
    return with_field(found, results)
