"""A run on disk.

    manifest.json                 format version, study, dataset, versions
    test.npz                      keys, labels, sources and leaks of the scored images
    sample.npz                    the order in which sampled tests take them
    fields/HASH.npz               keys and labels of a field set
    models/NAME-seedN/
        record.json, ...          written when training ends, with what the classifier saves
        field-HASH.npz            predictions on a field set
        predictions.npz           written last, so it marks the model as made
    earlier/N/                    the run as it was before an upgrade outdated its scores

Every path is worked out here and none is read from the files, so a run that was received from
someone else cannot point outside its own folder.
"""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter, ValidationError

from robustlab.arrays import Arrays, blamed_on, check_indices, read_arrays, write_arrays
from robustlab.corruptions import Condition
from robustlab.data import Dataset, Split
from robustlab.errors import RobustLabError
from robustlab.files import file_name, looks_empty, partial_path, write_text
from robustlab.models.examples import Examples
from robustlab.models.recipe import Recipe
from robustlab.models.training.history import TrainingRecord
from robustlab.settings import Settings, explain
from robustlab.study.fields.records import FieldRecord, FieldSet
from robustlab.study.runs.migration import migrated
from robustlab.study.runs.run import (
    FORMAT_VERSION,
    UNSCORED,
    DatasetRecord,
    Manifest,
    Predictions,
    Run,
    ScoredImages,
    TrainedModel,
)
from robustlab.study.runs.sample import Sample

MANIFEST = "manifest.json"
_LOCK = ".lock"
_TEST, _SAMPLE = "test.npz", "sample.npz"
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
    real = path.resolve()
    # A loop of links stays unresolved.
    if real.is_relative_to(folder.resolve()) and not real.is_symlink():
        return path
    raise RobustLabError(f"{path} is a link that loops or leads out of the run. Remove it.")


def model_folder(folder: Path, name: str, seed: int) -> Path:
    return inside(folder, "models", f"{file_name(name)}-seed{seed}")


def is_finished(model_folder: Path) -> bool:
    return (model_folder / _PREDICTIONS).exists()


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
    return read_versioned(path, Manifest).recounted()


def read_versioned[Stored: Settings](path: Path, kind: type[Stored]) -> Stored:
    with blamed_on(path):
        table = json.loads(path.read_bytes())
        if table["format"] > FORMAT_VERSION:
            raise RobustLabError(
                f"{path.parent} was saved by a newer RobustLab (format {table['format']}; this one "
                f"reads up to {FORMAT_VERSION}). Update RobustLab to open it."
            )
        try:
            return kind.model_validate(migrated(table))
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


def write_test(folder: Path, dataset: Dataset) -> None:
    test = Examples.of(dataset, Split.TEST)
    leaked = np.isin(test.keys, dataset.keys[dataset.leaks()])
    scored = ScoredImages(test.keys, test.labels, test.sources, leaked, test.places)
    write_arrays(folder / _TEST, asdict(scored), compress=True)


def write_sample(folder: Path, sample: Sample) -> None:
    write_arrays(folder / _SAMPLE, asdict(sample), compress=True)


def write_field(folder: Path, field: FieldSet) -> None:
    arrays: Arrays = {"keys": field.keys, "labels": field.labels, "diagnosed": field.diagnosed}
    write_arrays(_field_file(folder, field.record), arrays, compress=True)


def write_field_predictions(folder: Path, field: FieldRecord, predictions: Predictions) -> None:
    write_arrays(_field_predictions(folder, field), asdict(predictions), compress=True)


def _field_file(folder: Path, field: FieldRecord) -> Path:
    return inside(folder, "fields", f"{field.fingerprint}.npz")


def _field_predictions(model_folder: Path, field: FieldRecord) -> Path:
    return model_folder / f"field-{field.fingerprint}.npz"


def copy_run(folder: Path, target: Path) -> None:
    """Copy all but the run's earlier selves, to a folder that is missing or empty."""
    partial = partial_path(target.parent)
    try:
        # Not copytree: that would carry over an installation's read-only permissions.
        for source in list(folder.rglob("[!.]*")):
            place = source.relative_to(folder)
            if source.is_file() and not source.is_symlink() and place.parts[0] != "earlier":
                (partial / place).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, partial / place)
        with suppress(FileNotFoundError):
            target.rmdir()
        partial.rename(target)
    except OSError as error:
        shutil.rmtree(partial, ignore_errors=True)
        raise RobustLabError(f"Cannot copy {folder} to {target}: {error.strerror}.") from error


def read_record(folder: Path) -> TrainingRecord:
    with blamed_on(folder / _RECORD):
        return _RECORD_FORMAT.validate_json((folder / _RECORD).read_bytes())


def write_record(folder: Path, record: TrainingRecord) -> None:
    write_text(folder / _RECORD, _RECORD_FORMAT.dump_json(record).decode() + "\n")


def write_predictions(
    folder: Path, predictions: Mapping[Condition, Predictions], extras: Arrays
) -> None:
    rows = predictions.values()
    ranks = [np.full_like(p.predicted, UNSCORED) if p.rank is None else p.rank for p in rows]
    arrays = {
        "conditions": np.array([condition.spelling for condition in predictions], str),
        "answers": np.array([each.predicted for each in rows], np.int16),
        "confidence": np.array([each.confidence for each in rows], np.float16),
        "ranks": np.array(ranks, np.int16),
    }
    write_arrays(folder / _PREDICTIONS, {**extras, **arrays}, compress=True)


def discard_predictions(folder: Path) -> None:
    with suppress(OSError):
        (folder / _PREDICTIONS).unlink()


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
                    if is_finished(place):
                        models.append(read_model(place, recipe, seed, manifest, len(test)))
            except RobustLabError as error:
                problems.append(f"{error} Resume the run to make '{recipe.name}' again.")
    fields = []
    for record in manifest.fields:
        try:
            fields.append(_read_field(folder, record, len(manifest.dataset.classes)))
        except RobustLabError as error:
            problems.append(f"{error} Add the field set '{record.name}' again.")
    sample = _read_sample(folder / _SAMPLE, len(test))
    return Run(folder, manifest, test, tuple(models), tuple(problems), tuple(fields), sample)


def _read_sample(path: Path, images: int) -> Sample | None:
    """Without it the intervals are wider, and it is drawn again when it is next needed."""
    with suppress(RobustLabError), blamed_on(path):
        sample = Sample(**read_arrays(path))
        for indices in (sample.order, sample.strata):
            check_indices(indices, (images,), images)
        return sample if len(np.unique(sample.order)) == images else None
    return None


def _read_field(folder: Path, record: FieldRecord, classes: int) -> FieldSet:
    with blamed_on(path := _field_file(folder, record)):
        field = FieldSet(record, **read_arrays(path))
        check_indices(field.keys, (record.count,), 2**64)
        check_indices(field.labels, (record.count,), classes)
        if field.diagnosed.shape != (record.count,) or field.diagnosed.dtype != bool:
            raise ValueError("the arrays do not match")
    return field


def _read_in_field(folder: Path, manifest: Manifest, classes: int) -> dict[str, Predictions]:
    """What is missing or damaged is scored again when the run is next extended."""
    found = {}
    for field in manifest.fields:
        with suppress(RobustLabError), blamed_on(path := _field_predictions(folder, field)):
            predictions = Predictions(**read_arrays(path))
            check_indices(predictions.predicted, (field.count,), classes)
            if np.isfinite(predictions.confidence).sum() == field.count:
                found[field.name] = predictions
    return found


def _read_test(path: Path, dataset: DatasetRecord) -> ScoredImages:
    try:
        with blamed_on(path):
            test = ScoredImages(**read_arrays(path))
            shape = (max(dataset.counts["test"], len(test)),)
            check_indices(test.keys, shape, 2**64)
            check_indices(test.labels, shape, len(dataset.classes))
            if test.positions is not None:
                check_indices(test.positions, shape, len(test))
            check_indices(test.sources, shape, len(dataset.sources))
    except RobustLabError as error:
        raise RobustLabError(f"{error} 'robustlab extend' restores it from the data.") from error
    return test


def read_model(
    folder: Path, recipe: Recipe, seed: int, manifest: Manifest, images: int
) -> TrainedModel:
    record, predictions = read_record(folder), {}
    classes = len(manifest.dataset.classes) + len(record.extra_classes)
    with blamed_on(folder / _PREDICTIONS):
        arrays = dict(read_arrays(folder / _PREDICTIONS))
        rows = {spelling: row for row, spelling in enumerate(arrays.pop("conditions").tolist())}
        predicted, confidence = arrays.pop("answers"), arrays.pop("confidence")
        ranks = arrays.pop("ranks", np.full_like(predicted, UNSCORED))
        if rows:
            check_indices(predicted + 1, (len(rows), images), classes + 1)
        if not (
            confidence.shape == ranks.shape == predicted.shape and np.isfinite(confidence).all()
        ):
            raise ValueError("the arrays do not match")
        for condition in manifest.study.tests:
            if (row := rows.get(condition.spelling)) is not None:
                rank = ranks[row] if ranks[row].max() > UNSCORED else None
                predictions[condition] = Predictions(predicted[row], confidence[row], rank)
        recipe.check_extra_results(arrays, images, classes)
    in_field = _read_in_field(folder, manifest, classes)
    return TrainedModel(recipe, seed, folder, record, predictions, arrays, in_field)
