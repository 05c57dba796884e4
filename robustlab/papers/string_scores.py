"""Accuracy on strings, with and without their vote on the angle."""

from dataclasses import dataclass

import numpy as np

from robustlab.analysis.results import Results, Score
from robustlab.papers.strings import StringReading, from_arrays


@dataclass(frozen=True, slots=True)
class StringScore:
    """Accuracy on strings of one length, without and with the string's vote on its angle."""

    length: int
    images_alone: Score
    images_together: Score
    strings_alone: Score
    strings_together: Score


def string_readers(results: Results) -> list[str]:
    return [model for model in results.models if string_scores(results, model)]


def readings(results: Results, model: str, repeat: int = 0) -> list[StringReading]:
    """Those whose strings come from the subset."""
    return [
        reading
        for reading in from_arrays(results.model(model).repeats[repeat].extras)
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
