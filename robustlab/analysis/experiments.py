"""Analyses that only some studies call for: published figures, denoisers and strings."""

from dataclasses import dataclass

import numpy as np

from robustlab.analysis.results import ALL, Results, Score
from robustlab.study.definition import Published
from robustlab.study.runs.run import StringReading

# Published figures mostly come from one seed, which alone moves them by a point or two.
REPRODUCED_WITHIN = 0.02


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


@dataclass(frozen=True, slots=True)
class StringScore:
    """Accuracy on strings of one length, without and with the string's vote on its angle."""

    length: int
    images_alone: Score
    images_together: Score
    strings_alone: Score
    strings_together: Score


def replications(results: Results) -> list[Replication]:
    """Each published figure for which the same model, condition and subset were measured."""
    subsets = {subset.casefold(): subset for subset in results.subsets}
    if len(sources := results.run.dataset.source_names) == 1:
        subsets[sources[0].casefold()] = ALL
    return [
        Replication(model.name, published, ours, subset)
        for run in results.runs
        for published in run.study.published
        for model in map(results.model, results.models)
        if model.run is run
        and model.recipe.name == published.model
        and (subset := subsets.get(published.subset.casefold()))
        and (ours := results.within(subset).score(model.name, published.condition))
    ]


def variance_sweeps(results: Results) -> list[dict[float, str]]:
    """Groups of models that differ only in the variance their denoiser keeps, by that share."""
    groups: dict[tuple[int, str], dict[float, str]] = {}
    for model in map(results.model, results.models):
        if denoiser := model.recipe.denoiser:
            rest = model.recipe.model_dump_json(exclude={"name": True, "denoiser": {"variance"}})
            groups.setdefault((id(model.run), rest), {})[denoiser.variance] = model.name
    return [dict(sorted(group.items())) for group in groups.values() if len(group) > 1]


def denoiser_controls(results: Results) -> dict[str, str]:
    """For each classifier's first denoised model, the same recipe without the denoiser.

    A denoiser also clips, so a control that clips is preferred: PCA gets credit for the rest.
    """
    found: dict[str, tuple[str, str]] = {}
    for name in results.models:
        controls = [other for other in results.models if is_control(results, other, name)]
        if controls:
            control = max(controls, key=lambda other: results.model(other).recipe.clip)
            found.setdefault(results.model(name).recipe.classifier, (name, control))
    return dict(found.values())


def is_control(results: Results, control: str, model: str) -> bool:
    """Whether `control` is `model` without its denoiser, and perhaps with clipping in its place."""
    plain, denoised = (results.model(name).recipe for name in (control, model))
    changes = {"name": plain.name, "denoiser": None, "clip": plain.clip or denoised.clip}
    return denoised.denoiser is not None and denoised.model_copy(update=changes) == plain


def string_readers(results: Results) -> list[str]:
    return [model for model in results.models if string_scores(results, model)]


def readings(results: Results, model: str, repeat: int = 0) -> list[StringReading]:
    """Those whose strings come from the subset."""
    return [
        reading
        for reading in results.model(model).repeats[repeat].strings
        if reading.members.size and reading.members.flat[0] in results.indices
    ]


def string_scores(results: Results, model: str) -> list[StringScore]:
    per_seed = [readings(results, model, at) for at in range(len(results.model(model).repeats))]
    lengths = sorted({reading.members.shape[1] for reading in per_seed[0]})
    return [_score_length(results, per_seed, length) for length in lengths]


def _score_length(
    results: Results, per_seed: list[list[StringReading]], length: int
) -> StringScore:
    labels = results.run.test.labels
    # (seeds, strings, alone or together, length)
    right = np.array(
        [
            np.concatenate(
                [
                    np.stack([each.alone, each.together], axis=1) == labels[each.members][:, None]
                    for each in repeat
                    if each.members.shape[1] == length
                ]
            )
            for repeat in per_seed
        ]
    )
    strings = right.shape[1]
    images, whole = right.sum(axis=(1, 3)).T, right.all(axis=3).sum(axis=1).T
    return StringScore(
        length,
        *(Score.over_seeds(counts.tolist(), strings * length) for counts in images),
        *(Score.over_seeds(counts.tolist(), strings) for counts in whole),
    )
