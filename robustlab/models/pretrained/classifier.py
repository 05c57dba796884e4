"""A pretrained backbone with a linear head of its own."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

import keras
import numpy as np
from numpy.typing import NDArray
from pydantic import StringConstraints

from robustlab.arrays import blamed_on, read_arrays, write_arrays
from robustlab.errors import RobustLabError
from robustlab.files import write_text, writing
from robustlab.images import Floats, Shape
from robustlab.models.classifier import WEIGHTS, Probabilities, softmax
from robustlab.models.examples import Task
from robustlab.models.preprocessing import Preprocessing, Resize
from robustlab.models.pretrained.backbone import Backbone, open_backbone
from robustlab.progress import Progress
from robustlab.settings import Settings

_STORED, _TUNED = "backbone.json", "tuned.npz"


class _Stored(Settings):
    sha256: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
    shape: Shape | None = None
    """If left out, the working shape."""
    is_tuned: bool = False


@dataclass(frozen=True, eq=False)
class PretrainedClassifier:
    backbone: Backbone
    kernel: NDArray[np.float32]
    bias: NDArray[np.float32]
    resize: Resize

    @property
    def preprocessing(self) -> Preprocessing:
        return Preprocessing(shape=self.backbone.image_shape, resize=self.resize)

    @property
    def inner_shape(self) -> Shape:
        return self.backbone.input_shape

    def probabilities(self, inputs: Floats) -> Probabilities:
        return softmax(self.backbone.features(inputs) @ self.kernel + self.bias)

    def as_keras(self) -> keras.Model:
        pixels, head = keras.Input(self.backbone.image_shape), keras.layers.Dense(len(self.bias))
        network = keras.Model(pixels, head(self.backbone.network(pixels)))
        head.set_weights([self.kernel, self.bias])
        return network

    def save(self, folder: Path) -> None:
        """The head goes in `folder`, and the backbone beside it, once for all models."""
        shared = _shared_file(folder, self.backbone.digest)
        with blamed_on(shared):
            is_saved = shared.is_file() and shared.read_bytes() == self.backbone.content
        if not is_saved:
            with writing(shared) as partial:
                partial.write_bytes(self.backbone.content)
        write_arrays(folder / WEIGHTS, {"kernel": self.kernel, "bias": self.bias})
        backbone = self.backbone
        if backbone.is_tuned:
            tuned = {str(n): array for n, array in enumerate(backbone.network.get_weights())}
            write_arrays(folder / _TUNED, tuned)
        stored = _Stored(
            sha256=backbone.digest, shape=backbone.image_shape, is_tuned=backbone.is_tuned
        )
        write_text(folder / _STORED, stored.model_dump_json() + "\n")

    @classmethod
    def load(cls, folder: Path, task: Task, progress: Progress) -> Self:
        with blamed_on(folder / _STORED):
            stored = _Stored.model_validate_json((folder / _STORED).read_bytes())
        shared = _shared_file(folder, stored.sha256)
        backbone = open_backbone(shared, stored.shape or task.spec.shape, progress)
        if backbone.digest != stored.sha256:
            raise RobustLabError(f"{shared} does not hold the weights that the model was built on.")
        if stored.is_tuned:
            backbone = backbone.copy(progress)
            with blamed_on(folder / _TUNED):
                tuned = read_arrays(folder / _TUNED)
                backbone.network.set_weights([tuned[str(n)] for n in range(len(tuned))])
        with blamed_on(folder / WEIGHTS):
            classifier = cls(backbone, resize=task.resize, **read_arrays(folder / WEIGHTS))
            classifier.probabilities(np.zeros((1, *backbone.image_shape), np.float32))
        return classifier


def _shared_file(folder: Path, digest: str) -> Path:
    return folder.parent / f"backbone-{digest[:16]}.safetensors"
