"""Runs whose models have known accuracies, to count the verdict's false alarms and misses."""

from dataclasses import replace

import numpy as np

from robustlab.analysis import Results, verdict
from robustlab.study import Predictions
from tests.analysis.made_runs import made_run, wrong_on

NAMES = ("clean", "mixed", "rotated", "broad")


def simulated_verdicts(accuracies, *, runs, tests, labels, agreement=0.0, seed=0):
    """With `agreement` of 1, every model finds the same images hard; with 0, they err apart."""
    classes = tuple(map(str, range(max(labels) + 1)))
    run = made_run(models=NAMES[: len(accuracies)], tests=tests, labels=labels, classes=classes)
    labels, random = run.test.labels, np.random.default_rng(seed)
    n, confidence = len(labels), np.ones(len(labels), np.float16)
    for _ in range(runs):
        common, models = random.random(n), []
        for model, accuracy in zip(run.models, accuracies, strict=True):
            own = np.where(random.random(n) < agreement, common, random.random(n))
            predictions = {}
            for at, condition in enumerate(run.study.tests):
                # Every other condition draws anew, so that there are separate chances of an alarm.
                hardness = random.random(n) if at % 2 else own
                wrong = hardness > accuracy - 0.3 * at / len(run.study.tests)
                predicted = wrong_on(labels, wrong, len(classes))
                predictions[condition] = Predictions(predicted, confidence)
            models.append(replace(model, predictions=predictions))
        yield verdict(Results(replace(run, models=tuple(models))))


def calls_different(found):
    return bool(found.regressions) or found.recommended not in (found.baseline, None)


def names_as_worse(found, model):
    return any(each.model == model for each in found.regressions)
