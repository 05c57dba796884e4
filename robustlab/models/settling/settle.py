"""The user's word first, then the model's metadata, then evidence, but only if it is decisive."""

from robustlab.models.files.classifier import RunningModel
from robustlab.models.files.options import ModelOptions
from robustlab.models.settling.outcome import Sample, Settled
from robustlab.progress import Progress


def settle(
    running: RunningModel, given: ModelOptions, sample: Sample, progress: Progress
) -> Settled:
    raise NotImplementedError
