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
from robustlab.data.images.sizing import reduced, stretch
from robustlab.errors import RobustLabError
from robustlab.images import Image
from robustlab.models.heat_maps import heat_maps, overlay
from robustlab.models.model import Model
from robustlab.models.resident import resident
from robustlab.progress import Progress
from robustlab.study import Run, open_model

_LIVE_SIDE = 128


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


@dataclass(frozen=True, eq=False)
class Prepared:
    shown: Image
    photo: Image | None = None
    """At its full size, if nothing has been done to it."""
    is_live: bool = False
    """One of a stream of frames."""

    def given_to(self, model: Model, run: Run) -> Image:
        """As in a run, a model from elsewhere gets a clean photo at a larger size."""
        side = run.manifest.revisions.photo_side
        if self.photo is None or (larger := model.clean_side(side)) in (None, side):
            return self.shown
        return reduced(self.photo, larger or 0, self.shown.shape[2])


class ModelCache:
    """Keeps the compared models open from one image to the next. Use it on one thread."""

    def __init__(self) -> None:
        self._open: dict[Path, Model] = {}
        self._resident: dict[Model, Model] = {}
        self.is_ready = False
        """Whether the first predictions, which wait for Keras to load, have been given."""

    def predict(
        self, results: Results, image: Prepared, progress: Progress
    ) -> dict[str, ImagePrediction]:
        folders = {name: results.model(name).repeats[0].folder for name in results.models}
        self._open = {at: model for at, model in self._open.items() if at in folders.values()}
        self._resident = {m: r for m, r in self._resident.items() if m in self._open.values()}
        predictions = {}
        for name, folder in folders.items():
            compared = results.model(name)
            try:
                if folder not in self._open:
                    self._open[folder] = open_model(
                        compared.run, compared.recipe.name, None, progress
                    )
                model = self._open[folder]
                if image.is_live and model not in self._resident:
                    self._resident[model] = resident(model)
                model = self._resident.get(model, model)
                predictions[name] = _predict(model, image.given_to(model, compared.run), progress)
            except RobustLabError as error:
                predictions[name] = ImagePrediction(problem=str(error))
        self.is_ready = True
        return predictions

    def explain(
        self, results: Results, name: str, image: Prepared, predicted: int, progress: Progress
    ) -> Image:
        """The image under a heat map for that class. `predict` must have opened the model."""
        model = self._open[results.model(name).repeats[0].folder]
        return overlay(image.shown, heat_maps(model, image.shown, [predicted], progress)[0])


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


def prepared(
    image: Image,
    run: Run,
    condition: Condition,
    *,
    row: int | None = None,
    angle: float = 0,
    sigma: float = 0,
    is_live: bool = False,
) -> Prepared:
    """As the run would test it, and then rotated and made noisy.

    Test image `row` gets its own random draws. All others share one, so that they do not flicker.
    """
    spec, side = run.dataset.spec, run.manifest.revisions.photo_side

    def corrupted(image: Image, condition: Condition, key: int) -> Image:
        keys, background = np.array([key], np.uint64), spec.background
        made: Image = corrupt(image[None], condition, seed=0, background=background, keys=keys)[0]
        return made

    if is_live and not side:
        # Finding the ink in a whole frame takes longer than the frame lasts. Halving is several
        # times as fast as any other reduction.
        while min(image.shape[:2]) >= 2 * max(_LIVE_SIDE, *spec.shape[:2]):
            height, width = image.shape[0] // 2, image.shape[1] // 2
            image = stretch(image[: 2 * height, : 2 * width], (height, width))
    if row is None:
        sized = reduced(image, side, spec.shape[2]) if side else match_spec(image, spec)
        tested = corrupted(sized, condition, 1)
    else:
        tested = run.as_tested(image[None], condition, slice(row, row + 1))[0]
    by_hand = Condition((Step(ROTATE, level=angle), Step(NOISE, level=sigma)))
    is_clean = not (condition.steps or angle or sigma)
    return Prepared(corrupted(tested, by_hand, 0), image if is_clean and side else None, is_live)
