"""A network that keeps its weights loaded, for models that take turns on every frame of a video.

Networks of one layout share a Keras model, and swapping their weights takes several times as long
as predicting one image.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from robustlab.images import Floats
from robustlab.models.classifier import Classifier, Enlarging, Exportable, Probabilities, softmax
from robustlab.models.device import predict
from robustlab.models.model import Model
from robustlab.models.preprocessing import Preprocessing


@dataclass(frozen=True, eq=False)
class _Resident:
    original: Classifier
    network: Any

    @property
    def preprocessing(self) -> Preprocessing:
        return self.original.preprocessing

    def probabilities(self, inputs: Floats) -> Probabilities:
        return softmax(predict(self.network, inputs))

    def save(self, folder: Path) -> None:
        self.original.save(folder)


def resident(model: Model) -> Model:
    """Heads on one backbone gain more from sharing its features, and so stay as they are."""
    classifier = model.classifier
    if not isinstance(classifier, Exportable) or isinstance(classifier, Enlarging):
        return model
    return replace(model, classifier=_Resident(classifier, classifier.as_keras()))
