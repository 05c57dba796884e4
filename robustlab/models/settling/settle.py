"""The user's word first, then the model's metadata, then evidence, but only if it is decisive."""

from robustlab.models.files.classifier import RunningModel
from robustlab.models.files.options import ModelOptions
from robustlab.models.settling import wording
from robustlab.models.settling.classes import class_orders
from robustlab.models.settling.inputs import framings, has_colour, known_settings, stored_sizes
from robustlab.models.settling.outcome import AS_SET, Candidate, Sample, Settled, Undecided
from robustlab.models.settling.search import Finding, Search
from robustlab.models.settling.trials import Reading, Trials
from robustlab.progress import Progress

_MOST_CANDIDATES = 6


def settle(
    running: RunningModel, given: ModelOptions, sample: Sample, progress: Progress
) -> Settled:
    """Raises `Undecided` where a guess could change a figure."""
    model, spec = running.model, sample.task.spec
    known = known_settings(model, given)
    trials = Trials(running, sample, framings(model, known, spec), progress)
    search = Search(trials, known)
    outputs = model.signature.outputs or trials.scores(search.inputs[0], 1).shape[1]
    finding = search.find(class_orders(model, given, sample, outputs))
    if finding.reason:
        raise _question(finding, given, trials)
    reading = finding.readings[0]
    trials.check_finite(reading.input)
    provenance = _provenance(reading, search)
    notes = (*wording.notes(reading, provenance), *model.metadata.remarks)
    return Settled(trials.interface(reading), provenance, notes)


def _provenance(reading: Reading, search: Search) -> dict[str, str]:
    used, trials = reading.input.preprocessing, search.trials
    spec, shown = trials.sample.task.spec, "its scores on these images"
    by_pixels = "its batch normalisation and scores" if search.verified else shown
    sources = {"scaling": by_pixels}
    if has_colour(spec, used.shape):
        sources["channels"] = by_pixels
    if used.resize == "none":
        sources["resize"] = AS_SET
    elif stored_sizes(spec) != (used.shape[:2],) or used.crop_fraction < 1:
        sources |= {"size": "the model", "interpolation": wording.DEFAULT}
        if len(trials.frames) > 1 or "resize" in search.known:
            sources["resize"] = shown
        if used.crop_fraction < 1:
            sources["crop_fraction"] = AS_SET
    elif not trials.running.model.signature.size:
        sources["size"] = "the images"
    sources |= {name: each.source for name, each in search.known.items() if name in sources}
    return sources | {"classes": reading.order.source or shown}


def _question(finding: Finding, given: ModelOptions, trials: Trials) -> Undecided:
    distinct: dict[object, Reading] = {}
    for reading in finding.readings:
        distinct.setdefault(reading.choice, reading)
    readings = list(distinct.values())[:_MOST_CANDIDATES]
    settings = [
        name for name in readings[0].settings if len({r.settings[name] for r in readings}) > 1
    ] or ["scaling"]
    candidates = [
        Candidate(
            _options(reading, given, trials),
            wording.label(reading, settings),
            float(trials.hits(reading, trials.most).mean()),
            float(trials.hits(reading, trials.most, finding.probe).mean()),
        )
        for reading in readings
    ]
    assert finding.reason
    question = f"{trials.name} {finding.reason.value}. Which was it trained with?"
    table = wording.table(readings, candidates, settings, finding.probe, trials.most)
    return Undecided(f"{question}\n\n{table}", question, candidates)


def _options(reading: Reading, given: ModelOptions, trials: Trials) -> ModelOptions:
    """Everything that could be questioned, so that no second question follows."""
    chosen = reading.settings
    if len(trials.frames) == 1:
        del chosen["resize"]
    if not has_colour(trials.sample.task.spec, reading.input.preprocessing.shape):
        del chosen["channels"]
    if given.class_order:
        del chosen["classes"]
    unset = {name: value for name, value in chosen.items() if getattr(given, name) is None}
    return ModelOptions.model_validate(unset)
