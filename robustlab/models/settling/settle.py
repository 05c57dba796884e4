"""The user's word first, then the model's metadata, then evidence, but only if it is decisive."""

from robustlab.corruptions import CLEAN, Condition
from robustlab.models.files.classifier import RunningModel
from robustlab.models.files.options import ModelOptions
from robustlab.models.settling.classes import class_orders
from robustlab.models.settling.inputs import framings, known_settings
from robustlab.models.settling.interpolation import (
    differing_interpolations,
    remembered_interpolation,
    shrinks,
)
from robustlab.models.settling.notes import notes, on_interpolation, provenance
from robustlab.models.settling.outcome import Sample, Settled
from robustlab.models.settling.question import CandidateRow, CandidateTable, Reason, question
from robustlab.models.settling.search import CandidateSearch, Finding
from robustlab.models.settling.trials import Hypothesis, Trials
from robustlab.progress import Progress

_MOST_CANDIDATES = 6


def settle(
    running: RunningModel, given: ModelOptions, sample: Sample, progress: Progress
) -> Settled:
    """Raises `Undecided` where a guess could change a figure."""
    model = running.model
    known = known_settings(model, given)
    trials = Trials(running, sample, framings(model, known, sample.task.spec), progress)
    search = CandidateSearch(trials, known)
    outputs = model.signature.outputs or trials.scores(search.inputs[0], 1).shape[1]
    finding = search.find(class_orders(model, given, sample, outputs))
    if finding.reason:
        raise question(finding.reason, _table(finding, trials), given, trials)
    reading = finding.readings[0]
    trials.check_finite(reading.input)
    sources, remarks = provenance(reading, search), []
    if "interpolation" not in known and shrinks(trials, reading):
        # Any option may be the answer to an earlier question, and one question is enough.
        may_ask = not any(getattr(given, name) for name in ModelOptions.model_fields)
        if remembered := remembered_interpolation(trials, reading):
            reading, sources["interpolation"] = remembered, "its batch normalisation"
        elif differing := differing_interpolations(trials, reading, thorough=may_ask):
            if may_ask:
                raise question(Reason.INTERPOLATION, differing, given, trials)
            remarks.append(on_interpolation(differing))
    sentences = (*notes(reading, sources), *remarks, *model.metadata.remarks)
    return Settled(trials.interface(reading), sources, sentences)


def _table(finding: Finding, trials: Trials) -> CandidateTable:
    distinct: dict[object, Hypothesis] = {}
    for reading in finding.readings:
        distinct.setdefault(reading.choice, reading)
    readings = list(distinct.values())[:_MOST_CANDIDATES]
    count = trials.share(2 * len(readings), trials.most)  # clean and corrupted

    def accuracy(reading: Hypothesis, condition: Condition) -> float:
        return float(trials.hits(reading, count, condition).mean())

    rows = [CandidateRow(r, accuracy(r, CLEAN), accuracy(r, finding.probe)) for r in readings]
    return CandidateTable(rows, finding.probe, count)
