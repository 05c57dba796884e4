"""A fix for a model that is trained elsewhere: a Python transform, and a corrupted training set."""

from dataclasses import replace
from pathlib import Path
from pprint import pformat
from string import Template

import numpy as np

from robustlab.corruptions import augment
from robustlab.data import Dataset, Split, save_folders
from robustlab.data.dataset import LEFT_OUT
from robustlab.data.photos import photos_at
from robustlab.errors import RobustLabError
from robustlab.files import looks_empty, write_text
from robustlab.fixing.planning import Plan
from robustlab.progress import Progress
from robustlab.study import Run

TRANSFORM, IMAGES = "transform.py", "corrupted"

_SCRIPT = Template('''"""A fix for your own training loop. It needs the robustlab package.

Call `transform` on each training image, before any resizing or scaling:

    torchvision.transforms.Compose([transform, Resize(224), ToTensor()])
"""

import secrets

import numpy as np
import PIL.Image

from robustlab.corruptions import Augmentation, augment
from robustlab.data.images.sizing import reduced

RECIPE = $recipe
BACKGROUND = $background
SIDE = $side  # The levels are for images with at most this shorter side.

_AUGMENTATIONS = [Augmentation.checked(each) for each in RECIPE]


def transform(image, seed=None):
    """A PIL image or a uint8 array, (H, W), (H, W, 1) or (H, W, 3), in; the same kind out."""
    if isinstance(image, PIL.Image.Image):
        picture = image if image.mode == "L" else image.convert("RGB")
        return PIL.Image.fromarray(transform(np.asarray(picture), seed))
    if image.dtype != np.uint8:
        raise TypeError(f"transform takes uint8 pixels on 0-255, not {image.dtype}")
    photo = np.atleast_3d(image)
    photo = reduced(photo, SIDE or max(photo.shape), photo.shape[2])
    # Not from NumPy's generator, whose state a data loader's workers would share.
    keys = np.array([secrets.randbits(64) if seed is None else seed], np.uint64)
    changed = augment(photo[None], _AUGMENTATIONS, seed=0, background=BACKGROUND, keys=keys)[0]
    return changed[..., 0] if image.ndim == 2 else changed
''')


def refuse_used_folder(folder: Path, run: Run) -> None:
    if folder.resolve().is_relative_to(run.folder.resolve()):
        raise RobustLabError(f"{folder} is inside the run, which holds no images. Choose another.")
    if folder.is_file() or not looks_empty(folder):
        raise RobustLabError(f"{folder} is not an empty folder. Choose a new or empty one.")


def hand_over(plan: Plan, run: Run, training: Dataset, folder: Path, progress: Progress) -> str:
    """Sentences on what was written, and what to do with it."""
    refuse_used_folder(folder, run)
    side = run.manifest.revisions.photo_side
    if has_images := Split.TRAIN in training.splits:
        _save_training_set(plan, training, side, run.study.seed, folder / IMAGES, progress)
    recipe = pformat([each.model_dump(mode="json") for each in plan.augment], 1, 90)
    background = run.dataset.spec.background
    write_text(
        folder / TRANSFORM, _SCRIPT.substitute(recipe=recipe, background=background, side=side)
    )
    images = (
        f", or on the images in {IMAGES}/ beside your own"
        if has_images
        else " (a corrupted training set takes training images: --data PATH)"
    )
    return (
        f"Train with {TRANSFORM} in your loop{images}. Nothing is proved until you add the new "
        "model to the run with 'robustlab extend --models FILE'."
    )


def _save_training_set(
    plan: Plan, training: Dataset, side: int | None, seed: int, folder: Path, progress: Progress
) -> None:
    """Every image is corrupted, since the user has the clean ones."""
    always = [each.model_copy(update={"probability": 1.0}) for each in plan.augment]
    is_kept, background = training.splits == Split.TRAIN, training.background
    photos = photos_at(training, np.arange(len(training)), side)

    def copy(row: int) -> np.ndarray:
        if not is_kept[row]:
            return training.images[row : row + 1]
        keys = training.keys[row : row + 1]
        return augment(photos[row][None], always, seed=seed, background=background, keys=keys)

    kept = replace(training, splits=np.where(is_kept, Split.TRAIN, LEFT_OUT).astype(np.uint8))
    save_folders(kept, folder, progress, map(copy, range(len(training))))
