"""The user's word first, then the model's metadata, then evidence, but only if it is decisive."""

from math import prod

import numpy as np

from robustlab.errors import RobustLabError
from robustlab.models.files.classifier import RunningModel
from robustlab.models.files.options import ModelOptions
from robustlab.models.settling import evidence, wording
from robustlab.models.settling.classes import class_orders
from robustlab.models.settling.inputs import framings, inputs, known_settings
from robustlab.models.settling.outcome import Candidate, Sample, Settled
from robustlab.models.settling.scalings import usual_scalings
from robustlab.models.settling.trials import Reading, Trials
from robustlab.progress import Progress


def settle(
    running: RunningModel, given: ModelOptions, sample: Sample, progress: Progress
) -> Settled:
    model, spec = running.model, sample.task.spec
    known = known_settings(model, given)
    frames = framings(model, known, spec)
    trials = Trials(running, sample, frames, progress)
    most = min(len(sample.labels), int(np.clip(30_000_000 // prod(frames[0].shape), 200, 1000)))
    if "scaling" in known:
        scalings = [known["scaling"].value]
    else:
        images = trials.images(frames[0].resize, 200)
        scalings = usual_scalings(
            np.concatenate([i.reshape(1, 1, -1, i.shape[2]) for i in images], 2)
        )
    ways = inputs(model, known, spec, frames, scalings)
    ways = [way for way in ways if np.isfinite(trials.scores(way, 32)).all()]
    if not ways:
        raise RobustLabError(f"{model.name} gives scores that are NaN or infinite.")
    orders = class_orders(model, given, sample, trials.scores(ways[0], 32).shape[1])
    readings = [Reading(way, order) for way in ways for order in orders]
    best, *others = evidence.plausible(trials, readings, most)
    if not all(evidence.agree(trials, best, other, most) for other in others):
        shown, settings = [best, *others][:6], ["scaling", "channels"]
        rows = []
        for each in shown:
            used = each.input.preprocessing
            chosen = {name: getattr(used, name) for name in ("scaling", "channels", "resize")}
            options = ModelOptions(**chosen, classes=each.order.names)
            corrupted = np.mean([trials.hits(each, most, probe) for probe in evidence.PROBES])
            clean = float(trials.hits(each, most).mean())
            label = wording.label(each, settings)
            rows.append((each, Candidate(options, label, clean, float(corrupted))))
        raise wording.undecided(f"How does {model.name} take its images?", rows, settings, most)
    provenance = {"scaling": "its scores", "classes": best.order.source or "its scores"}
    provenance |= {"size": "the model"} | {name: each.source for name, each in known.items()}
    notes = (*wording.notes(best, provenance, spec), *model.metadata.remarks)
    return Settled(trials.interface(best), provenance, notes)
