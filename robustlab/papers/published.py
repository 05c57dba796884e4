"""Published figures, set beside ours when a run is on the data that they were measured on."""

from dataclasses import dataclass

import numpy as np

from robustlab.analysis.results import ALL, Results, Score
from robustlab.data import DataRequest
from robustlab.data.named import is_name
from robustlab.study import Run
from robustlab.study.definition import Published, Study

# Published figures mostly come from one seed, which alone moves them by a point or two.
REPRODUCED_WITHIN = 0.02
# The images in each class and in the test set tell these apart, whatever their files are called.
_SIZES = {
    "mnist": ([6903, 7877, 6990, 7141, 6824, 6313, 6876, 7293, 6825, 6958], 10_000),
    "usps": ([1553, 1269, 929, 824, 852, 716, 834, 792, 708, 821], 2007),
    "cifar-10": ([6000] * 10, 10_000),
    "digits-8x8": ([178, 182, 177, 183, 181, 182, 181, 179, 174, 180], 1079),
}


@dataclass(frozen=True, slots=True)
class Replication:
    model: str
    published: Published
    ours: Score
    subset: str

    @property
    def gap(self) -> float:
        return self.ours.value - self.published.accuracy / 100

    @property
    def agrees(self) -> bool:
        theirs = self.published.accuracy / 100
        return abs(self.gap) <= REPRODUCED_WITHIN or self.ours.low <= theirs <= self.ours.high


def published_for_request(study: Study, request: DataRequest) -> tuple[Published, ...]:
    """The figures that may still apply if the study is given that data in place of its own.

    Those that name their sources are kept for `published_for` to judge by the images.
    """
    names_sources = any(each.subset != ALL for each in study.published)
    return study.published if names_sources or request.paths == study.data.paths else ()


def published_for(run: Run) -> list[Published]:
    """Figures for `usps` go to the source that holds it, such as `zip`.

    Figures for an absent set are dropped, and with them those for all sets together.
    """
    study, sources = run.study, {}
    # Any folder can be called "mnist", so a known set goes by its name only if it was opened by it.
    by_name = {path.casefold() for path in study.data.paths if is_name(path)}
    for source in run.dataset.sources:
        key, counts = source.name.casefold(), source.class_counts
        # Format 1 has no counts, but kept only the figures that apply.
        if key not in _SIZES or key in by_name or counts is None:
            sources[key] = source.name
        if counts:
            sizes = np.trim_zeros(np.sum([*counts.values()], axis=0), "b").tolist()
            known = (name for name, own in _SIZES.items() if own == (sizes, sum(counts["test"])))
            sources |= dict.fromkeys(known, source.name)
    if {each.subset.casefold() for each in study.published} <= {*sources, ALL}:
        sources[ALL] = ALL
    return [
        each.model_copy(update={"subset": name})
        for each in study.published
        if (name := sources.get(each.subset.casefold()))
    ]


def replications(results: Results) -> list[Replication]:
    """Each published figure for which the same model, condition and subset were measured."""
    subsets = {subset.casefold(): subset for subset in results.subsets}
    if len(sources := results.run.dataset.sources) == 1:
        subsets[sources[0].name.casefold()] = ALL
    return [
        Replication(model.name, published, ours, subset)
        for run in results.runs
        for published in published_for(run)
        for model in map(results.model, results.models)
        if model.run is run
        and model.recipe.name == published.model
        and (subset := subsets.get(published.subset.casefold()))
        and (ours := results.within(subset).score(model.name, published.condition))
    ]
