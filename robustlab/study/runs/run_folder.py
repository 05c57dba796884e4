"""A run on disk.

    manifest.json                 format version, study, dataset, versions
    test.npz                      keys, labels and sources of the test images
    models/NAME-seedN/
        weights.npz, record.json  written when training ends
        predictions.npz           written last, so it marks the model as finished

Every path is worked out here and none is read from the files, so a run that was received from
someone else cannot point outside its own folder.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, fields
from pathlib import Path
from typing import TypeVar

import numpy as np
from pydantic import TypeAdapter, ValidationError

from robustlab.arrays import blamed_on, read_arrays, write_arrays
from robustlab.corruptions import Condition
from robustlab.errors import RobustLabError
from robustlab.files import file_name, looks_empty, write_text
from robustlab.models.examples import Examples
from robustlab.models.recipe import Recipe
from robustlab.models.training.history import TrainingRecord
from robustlab.settings import Settings, explain
from robustlab.study.runs.run import (
    FORMAT_VERSION,
    DatasetRecord,
    Manifest,
    Predictions,
    Run,
    ScoredImages,
    StringReading,
    TrainedModel,
)

Stored = TypeVar("Stored", bound=Settings)

MANIFEST = "manifest.json"
_LOCK = ".lock"
_TEST = "test.npz"
_RECORD = "record.json"
_PREDICTIONS = "predictions.npz"
_RECORD_FORMAT = TypeAdapter(TrainingRecord)


def is_run(folder: Path) -> bool:
    """False, too, for a folder that may not be looked into."""
    with suppress(OSError):
        return (folder / MANIFEST).is_file() and (folder / _TEST).is_file()
    return False


def inside(folder: Path, *parts: str) -> Path:
    """A path within a run, refused if a link would lead out of it."""
    path = folder.joinpath(*parts)
    with suppress(RuntimeError):  # a loop of links
        if path.resolve().is_relative_to(folder.resolve()):
            return path
    raise RobustLabError(f"{path} is a link that loops or leads out of the run. Remove it.")


def model_folder(folder: Path, name: str, seed: int) -> Path:
    return inside(folder, "models", f"{file_name(name)}-seed{seed}")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other writers out. The system drops the lock if this process dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(inside(folder, _LOCK), blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout as error:
        raise RobustLabError(
            f"RobustLab is already working on {folder}. Wait for it to finish, or stop it."
        ) from error
    except OSError as error:
        raise RobustLabError(f"Cannot write to {folder}: {error.strerror or error}.") from error
    try:
        yield
    finally:
        lock.release()


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    with blamed_on(path):
        if not path.is_file():
            cause = f"it has no {MANIFEST}" if folder.exists() else "it does not exist"
            raise RobustLabError(f"{folder} is not a run: {cause}.")
    return read_versioned(path, Manifest)


def read_versioned(path: Path, kind: type[Stored]) -> Stored:
    with blamed_on(path):
        table = json.loads(path.read_bytes())
        if table["format"] > FORMAT_VERSION:
            raise RobustLabError(
                f"{path.parent} was saved by a newer RobustLab (format {table['format']}; this one "
                f"reads up to {FORMAT_VERSION}). Update RobustLab to open it."
            )
        try:
            return kind.model_validate(table)
        except ValidationError as error:
            raise RobustLabError(f"{path} is damaged: {explain(error)}.") from error


def refuse_foreign_folder(folder: Path, marker: str) -> None:
    """Work goes into a new or empty folder, or one that `marker` shows to hold such work."""
    if folder.is_file():
        raise RobustLabError(f"{folder} is a file, not a folder.")
    if not (folder / marker).exists() and not looks_empty(folder):
        raise RobustLabError(f"{folder} holds other files. Choose a new or empty folder.")


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_text(folder / MANIFEST, manifest.model_dump_json(indent=2) + "\n")


def write_test(folder: Path, test: Examples) -> None:
    scored = ScoredImages(test.keys, test.labels, test.sources)
    write_arrays(folder / _TEST, asdict(scored), compress=True)


def _read_record(folder: Path) -> TrainingRecord:
    with blamed_on(folder / _RECORD):
        return _RECORD_FORMAT.validate_json((folder / _RECORD).read_bytes())


def write_record(folder: Path, record: TrainingRecord) -> None:
    write_text(folder / _RECORD, _RECORD_FORMAT.dump_json(record).decode() + "\n")


def write_predictions(
    folder: Path, predictions: Mapping[Condition, Predictions], strings: Sequence[StringReading]
) -> None:
    arrays = {
        "conditions": np.array([str(condition) for condition in predictions]),
        "answers": np.stack([each.predicted for each in predictions.values()]),
        "confidence": np.stack([each.confidence for each in predictions.values()]),
    }
    for number, reading in enumerate(strings):
        arrays |= {f"strings.{number}.{name}": array for name, array in asdict(reading).items()}
    write_arrays(folder / _PREDICTIONS, arrays, compress=True)


def open_run(folder: Path) -> Run:
    """Read a run, whole or partial. A damaged model is left out and named in `problems`."""
    manifest = read_manifest(folder)
    test = _read_test(folder / _TEST, manifest.dataset)
    models, problems = [], []
    for recipe in manifest.study.models:
        for seed in manifest.study.seeds:
            try:
                place = model_folder(folder, recipe.name, seed)
                with blamed_on(place):
                    if (place / _PREDICTIONS).exists():
                        models.append(read_model(place, recipe, seed, manifest))
            except RobustLabError as error:
                problems.append(f"{error} Resume the run to make '{recipe.name}' again.")
    return Run(folder, manifest, test, tuple(models), tuple(problems))


def _read_test(path: Path, dataset: DatasetRecord) -> ScoredImages:
    try:
        with blamed_on(path):
            test = ScoredImages(**read_arrays(path))
            shape = (dataset.counts["test"],)
            _check_indices(test.keys, shape, 2**64)
            _check_indices(test.labels, shape, len(dataset.classes))
            _check_indices(test.sources, shape, len(dataset.source_names))
    except RobustLabError as error:
        raise RobustLabError(f"{error} 'robustlab extend' restores it from the data.") from error
    return test


def read_model(folder: Path, recipe: Recipe, seed: int, manifest: Manifest) -> TrainedModel:
    with blamed_on(folder / _PREDICTIONS):
        arrays = read_arrays(folder / _PREDICTIONS)
        rows = {spelling: row for row, spelling in enumerate(arrays["conditions"].tolist())}
        predicted, confidence = arrays["answers"], arrays["confidence"]
        size, classes = manifest.dataset.counts["test"], len(manifest.dataset.classes)
        _check_indices(predicted, (len(rows), size), classes)
        if confidence.shape != predicted.shape or not np.isfinite(confidence).all():
            raise ValueError("confidence does not match the answers")
        predictions = {
            condition: Predictions(predicted[row], confidence[row])
            for condition in manifest.study.tests
            if (row := rows.get(str(condition))) is not None
        }
        strings = tuple(
            StringReading(*(arrays[f"strings.{number}.{f.name}"] for f in fields(StringReading)))
            for number in range(sum(name.endswith(".members") for name in arrays))
        )
        for reading in strings:
            _check_indices(reading.members, reading.alone.shape, size)
            _check_indices(reading.together, reading.alone.shape, classes)
    return TrainedModel(recipe, seed, folder, _read_record(folder), predictions, strings)


def _check_indices(array: np.ndarray, shape: tuple[int, ...], count: int) -> None:
    if (
        array.shape != shape
        or array.dtype.kind not in "iu"
        or not 0 <= array.min() <= array.max() < count
    ):
        raise ValueError("indices do not match the manifest")
