"""Choosing the network for `network = "auto"`, by a short trial on validation images."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from pydantic import Field

from robustlab.data import Dataset, Split
from robustlab.models.examples import Examples
from robustlab.models.model import train_model
from robustlab.models.networks.recipe import NetworkRecipe
from robustlab.models.pretrained.weights import Offline, default_backbone, find_backbone
from robustlab.models.training.history import TrainingPoint
from robustlab.models.training.job import TrainingJob
from robustlab.models.training.options import NetworkName, Training
from robustlab.progress import Event, Notice, Progress
from robustlab.settings import Settings
from robustlab.study.advice import needs_trial, uses_pretrained
from robustlab.study.definition import Study

_MOST_TRAINING = {"quick": 500, "standard": 1500, "thorough": 1500}
_MOST_VALIDATION, _FEWEST_VALIDATION = 300, 10
# A slower network must mend this many more validation images than a quicker one to be chosen.
_LEAST_GAIN = 2
_ROOM_TO_GAIN = 0.03


class NetworkTrial(Settings):
    winner: NetworkName
    accuracies: dict[NetworkName, float] = Field(default_factory=dict)
    validation_images: int = 0
    offline: bool = False
    """The pretrained weights could not be downloaded, so there was no trial."""

    def __str__(self) -> str:
        if self.offline:
            return (
                "The networks were trained from scratch, because the pretrained weights could not "
                "be downloaded. On photos a pretrained network often does far better: start a new "
                "run when online."
            )
        if not self.accuracies:
            return "With too few validation images for a trial, the pretrained network was chosen."
        scores = ", ".join(f"{name} {score:.1%}" for name, score in self.accuracies.items())
        return (
            f"The {self.winner} network won a short trial on {self.validation_images:,} "
            f"validation images: {scores}."
        )


def with_network_chosen(
    study: Study, dataset: Dataset, progress: Progress
) -> tuple[Study, NetworkTrial | None]:
    """`study` with its network and backbone spelt out, so that later defaults cannot alter it."""
    training, trial = study.training, None
    if needs_trial(study, dataset):
        trial = _hold_trial(training, dataset, study.seed, progress)
        progress.emit(Notice(str(trial)))
    if training.network == "auto":
        study = study.changed(training={"network": trial.winner if trial else "compact"})
    if uses_pretrained(study) and not training.backbone:
        backbone = default_backbone(study.training.network, training.effort)
        study = study.changed(training={"backbone": backbone})
    return study, trial


def _hold_trial(
    training: Training, dataset: Dataset, seed: int, progress: Progress
) -> NetworkTrial:
    try:
        find_backbone(training.backbone or default_backbone("auto", training.effort), progress)
    except Offline:
        return NetworkTrial(winner="compact", offline=True)
    train = Examples.of(dataset, Split.TRAIN).sample(_MOST_TRAINING[training.effort])
    validation = Examples.of(dataset, Split.VALIDATION).sample(_MOST_VALIDATION)
    if len(validation) < _FEWEST_VALIDATION:
        return NetworkTrial(winner="pretrained")
    photos = validation.photos(slice(None), dataset.photo_side)
    # The study's epochs, batch size and rate would suit one of the networks at most.
    short = Training(effort=training.effort, backbone=training.backbone)

    def pass_on(event: Event) -> None:
        """A trial is no model of the run, so its points must not join their curves."""
        progress.check()
        if not isinstance(event, TrainingPoint):
            progress.emit(event)

    def hits(network: NetworkName) -> int:
        recipe = NetworkRecipe(name=f"a trial of the {network} network", network=network)
        job = TrainingJob(recipe, short, train, validation.only(slice(0)), seed)
        if network != "pretrained" and training.effort == "thorough":
            job = replace(job, training=short.model_copy(update={"effort": "standard"}))
        predicted = (
            train_model(job, Progress(pass_on))[0].probabilities(photos, progress).argmax(axis=1)
        )
        return int(np.count_nonzero(predicted == validation.labels))

    scores: dict[NetworkName, int] = {"compact": hits("compact"), "pretrained": hits("pretrained")}
    # Among few images a tie may be luck, and the pretrained network is then the safer one.
    is_near_perfect = scores["compact"] >= (1 - _ROOM_TO_GAIN) * len(validation)
    lead = scores["compact"] - scores["pretrained"]
    winner: NetworkName = "compact" if lead >= (0 if is_near_perfect else 1) else "pretrained"
    room = len(validation) - scores[winner]
    if training.effort == "thorough" and room >= max(_LEAST_GAIN, _ROOM_TO_GAIN * len(validation)):
        with suppress(Offline):
            scores["fine-tuned"] = hits("fine-tuned")
            winner = (
                "fine-tuned" if scores["fine-tuned"] >= scores[winner] + _LEAST_GAIN else winner
            )
    accuracies = {name: count / len(validation) for name, count in scores.items()}
    return NetworkTrial(winner=winner, accuracies=accuracies, validation_images=len(validation))
