"""One new image: what the models are shown, and what each of them predicts."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from robustlab.analysis.results import Results
from robustlab.analysis.robustness import NOISE, ROTATE
from robustlab.analysis.wording import percent
from robustlab.corruptions import Condition, Step, corrupt
from robustlab.data import match_spec
from robustlab.data.photos import reduced
from robustlab.errors import RobustLabError
from robustlab.images import Image
from robustlab.models.model import Model
from robustlab.progress import Progress
from robustlab.study import Run, open_model


@dataclass(frozen=True, eq=False)
class ImagePrediction:
    """One model's reading of the image or, if it has none, the `problem`."""

    label: str = ""
    confidence: str = ""
    probabilities: NDArray[np.floating] | None = None
    denoised: Image | None = None
    classes: tuple[str, ...] = ()
    """The names for `probabilities`."""
    problem: str = ""


class ModelCache:
    """Keeps the compared models open from one image to the next. Use it on one thread."""

    def __init__(self) -> None:
        self._open: dict[Path, Model] = {}
        self.is_ready = False
        """Whether the first predictions, which wait for Keras to load, have been given."""

    def predict(
        self, results: Results, image: Image, progress: Progress
    ) -> dict[str, ImagePrediction]:
        folders = {name: results.model(name).repeats[0].folder for name in results.models}
        self._open = {at: model for at, model in self._open.items() if at in folders.values()}
        predictions = {}
        for name, folder in folders.items():
            compared = results.model(name)
            try:
                if folder not in self._open:
                    self._open[folder] = open_model(
                        compared.run, compared.recipe.name, None, progress
                    )
                predictions[name] = _predict(self._open[folder], image, progress)
            except RobustLabError as error:
                predictions[name] = ImagePrediction(problem=str(error))
        self.is_ready = True
        return predictions


def _predict(model: Model, image: Image, progress: Progress) -> ImagePrediction:
    probabilities = model.probabilities(image[None], progress)[0]
    best = int(probabilities.argmax())
    denoised = None if model.pca is None else model.denoised(image[None])[0].astype(np.uint8)
    return ImagePrediction(
        model.classes[best],
        percent(float(probabilities[best]), 0),
        probabilities,
        denoised,
        model.classes,
    )


def rotated_and_noisy(image: Image, run: Run, angle: float, sigma: float) -> Image:
    """As the run would test it. The noise is the same for any image, so it does not flicker."""
    spec, side = run.dataset.spec, run.manifest.revisions.photo_side
    image = reduced(image, side, spec.shape[2]) if side else match_spec(image, spec)
    condition = Condition((Step(ROTATE, level=angle), Step(NOISE, level=sigma)))
    keys = np.zeros(1, np.uint64)
    shown: Image = corrupt(image[None], condition, seed=0, background=spec.background, keys=keys)[0]
    return shown
