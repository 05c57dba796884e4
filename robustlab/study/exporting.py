"""Exporting one of a run's models, with the run's own images to calibrate and check it."""

from math import prod
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from robustlab.corruptions import CLEAN, Condition
from robustlab.data import Dataset, Split
from robustlab.data.images.sizing import stretch
from robustlab.data.photos import take
from robustlab.errors import RobustLabError
from robustlab.images import Photos
from robustlab.models.examples import Examples
from robustlab.models.export.checking import Sample
from robustlab.models.export.exporting import Calibration, Export, export_model, format_of
from robustlab.models.files.recipe import FileRecipe
from robustlab.models.model import Model
from robustlab.models.networks.recipe import NetworkRecipe
from robustlab.progress import Progress
from robustlab.study.making import open_model
from robustlab.study.runs.run import Run, TrainedModel

_NOISY = "gaussian-noise@3"
_INT8_TESTS = (_NOISY, "defocus-blur@3", "contrast@3", "fog@3", "jpeg@3")
_CHECKED_VALUES, _FEWEST_CHECKED, _MOST_CHECKED = 20_000_000, 200, 1000
_CALIBRATING, _TRIAL = 128, 200
_PATTERNS = 64


def why_not_exportable(model: TrainedModel) -> str | None:
    if isinstance(model.recipe, FileRecipe) and model.recipe.denoises_input:
        return f"'{model.name}' is a model file behind a denoiser, which cannot be exported."
    is_keras = any((model.folder / f"model{suffix}").exists() for suffix in (".keras", ".h5"))
    if isinstance(model.recipe, NetworkRecipe) or is_keras:
        return None
    return (
        f"'{model.name}' is not a network that was trained here or a Keras model, so it cannot be "
        "exported. 'robustlab predict' runs it on new images."
    )


def check_export(model: TrainedModel, path: Path, *, int8: bool) -> None:
    """Refuse at once what would be refused after the data and the model have loaded."""
    if reason := why_not_exportable(model):
        raise RobustLabError(reason)
    format_of(path, int8=int8)


def export_from_run(
    run: Run,
    trained: TrainedModel,
    dataset: Dataset | None,
    path: Path,
    progress: Progress,
    *,
    threshold: float | None = None,
    int8: bool = False,
) -> Export:
    """Without the run's data, a float export is checked on random patterns instead."""
    check_export(trained, path, int8=int8)
    if int8 and dataset is None:
        raise RobustLabError("An int8 export is calibrated on the run's images, so it needs them.")
    model = open_model(run, trained.name, trained.seed, progress)
    if dataset is None:
        return export_model(model, path, [_patterns(model)], progress, threshold=threshold)
    progress.update("Reading images to check the export on")
    photos, rows, calibration = run.test_photos(dataset), np.arange(len(run.test)), None
    if int8:
        calibration = _from_training(run, dataset)
        if calibration is None:
            is_spared = run.test.keys % 2 == 0
            if is_spared.all() or not is_spared.any():
                raise RobustLabError("There are too few images to calibrate an int8 export.")
            spared = take(photos, rows[is_spared][:_TRIAL])
            calibration, rows = Calibration(spared[:_CALIBRATING], spared), rows[~is_spared]
    values = prod(model.classifier.preprocessing.shape)
    rows = _evenly(rows, min(max(_CHECKED_VALUES // values, _FEWEST_CHECKED), _MOST_CHECKED))
    clean = take(photos, rows)
    conditions = [CLEAN, *map(Condition.parse, _INT8_TESTS if int8 else [_NOISY])]
    samples = [
        Sample(str(each), run.as_tested(clean, each, rows, progress), run.test.labels[rows])
        for each in conditions
    ]
    return export_model(model, path, samples, progress, threshold=threshold, int8=calibration)


def _from_training(run: Run, dataset: Dataset) -> Calibration | None:
    def photos(split: Split, count: int) -> Photos:
        examples = Examples.of(dataset, split).sample(count)
        return examples.photos(slice(count), run.manifest.revisions.photo_side)[:]

    if not len(dataset.indices(Split.TRAIN)):
        return None
    trial = [*photos(Split.VALIDATION, _TRIAL)]
    trial.extend(photos(Split.TRAIN, _TRIAL - len(trial)))
    return Calibration(photos(Split.TRAIN, _CALIBRATING), trial)


def _evenly(rows: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    return rows[np.linspace(0, len(rows) - 1, min(count, len(rows))).astype(np.intp)]


def _patterns(model: Model) -> Sample:
    *size, channels = model.classifier.preprocessing.shape
    coarse = np.random.default_rng(0).integers(0, 256, (_PATTERNS, 6, 6, channels), np.uint8)
    return Sample("random patterns", [stretch(each, (size[0], size[1])) for each in coarse])
