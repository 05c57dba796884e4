"""The tests that attack a model, and the images that they make.

An attack takes too long to repeat, and a function cannot be opened again, so each change is kept
beside the model. It would show the outline of its photo, and a run stores no pixels: so it is
encrypted with the photo itself as the key.
"""

import zlib
from collections.abc import Iterable
from hashlib import shake_256
from math import ceil
from pathlib import Path

import numpy as np
import xxhash
from numpy.typing import NDArray

from robustlab.arrays import blamed_on, write_arrays
from robustlab.corruptions import Condition
from robustlab.data.photos import take
from robustlab.errors import RobustLabError
from robustlab.files import write_text
from robustlab.images import Image, Photos
from robustlab.models.attacks.record import AttackRecord
from robustlab.models.model import Model
from robustlab.progress import Progress
from robustlab.study.runs.run import Predictions, Run, TrainedModel
from robustlab.study.runs.run_folder import inside
from robustlab.study.scoring.scorer import Scorer, enter, unscored

USUAL_ATTACKS = ("attack=2", "attack=8")
# For each source. An image may cost a thousand predictions, so large ones are fewer.
MOST_IMAGES, MOST_LARGE_IMAGES = 1000, 200
_LARGE_SIDE = 128


def score_attacks(
    model: Model, scorer: Scorer, attacks: Iterable[Condition], folder: Path, progress: Progress
) -> dict[Condition, Predictions]:
    """Their changes are saved in the model's `folder`."""
    run, scores = scorer.run, {}
    for condition in attacks:
        from robustlab.models.attacks.attacking import attack

        rows = _sample(run)
        photos = scorer.examples.photos(rows, run.manifest.revisions.photo_side)[:]
        photos = run.as_tested(photos, condition.before_attack, rows, progress)
        labels, keys = run.test.labels[rows], run.test.keys[rows]
        images, probabilities, record = attack(
            model, photos, labels, keys, condition.attack, progress
        )
        path, changes = _file(folder, condition, ".npz"), {}
        for row, photo, image in zip(rows, photos, images, strict=True):
            if (change := image - photo).any():
                changes[str(row)] = _ciphered(zlib.compress(change.tobytes()), photo, path)
        write_arrays(path, changes)
        write_text(_file(folder, condition, ".json"), record.model_dump_json() + "\n")
        scores[condition] = unscored(len(run.test))
        enter(scores[condition], rows, probabilities, run.test.labels)
    return scores


def attack_record(model: TrainedModel, condition: Condition) -> AttackRecord | None:
    """None if its file is lost; the scores stand without it."""
    try:
        return AttackRecord.model_validate_json(
            _file(model.folder, condition, ".json").read_bytes()
        )
    except OSError, ValueError:
        return None


def as_seen(
    run: Run, model: TrainedModel, condition: Condition, photos: Photos, rows: NDArray[np.intp]
) -> Photos:
    """Those of all the run's test `photos`, exactly as this model was scored on them."""
    images = run.as_tested(take(photos, rows), condition.before_attack, rows)
    if not condition.attack:
        return images
    path = _file(model.folder, condition, ".npz")
    with blamed_on(path), np.load(path, allow_pickle=False) as file:
        changes = {name: file[name] for name in map(str, rows.tolist()) if name in file}

    def attacked(row: int, photo: Image) -> Image:
        if str(row) not in changes:
            return photo
        try:
            change = zlib.decompress(_ciphered(changes[str(row)].tobytes(), photo, path).tobytes())
        except zlib.error as error:
            raise RobustLabError(
                f"The images under {condition} cannot be rebuilt: the photos now come out "
                f"differently, or {path} is damaged. Test the model again in a new run."
            ) from error
        with blamed_on(path):
            return photo + np.frombuffer(change, np.uint8).reshape(photo.shape)

    return list(map(attacked, rows.tolist(), images, strict=True))


def _sample(run: Run) -> NDArray[np.intp]:
    """The run's images are in the order of their hashes, so the first are a fair sample.

    Each source gives the same share, or the figure would be for another mix than the clean one.
    """
    most = MOST_LARGE_IMAGES if min(run.tested_shape[:2]) >= _LARGE_SIDE else MOST_IMAGES
    parts = [np.flatnonzero(run.test.sources == each) for each in np.unique(run.test.sources)]
    count = most * len(parts)
    return np.sort(np.concatenate([p[: ceil(len(p) * count / len(run.test))] for p in parts]))


def _file(folder: Path, condition: Condition, suffix: str) -> Path:
    return inside(folder, f"attack-{xxhash.xxh3_64_hexdigest(str(condition).encode())}{suffix}")


def _ciphered(data: bytes, photo: Image, path: Path) -> NDArray[np.uint8]:
    """Its own inverse. No two files share a key."""
    stream = shake_256(f"{path.parent.name}/{path.name}".encode() + photo.tobytes())
    return np.frombuffer(data, np.uint8) ^ np.frombuffer(stream.digest(len(data)), np.uint8)
