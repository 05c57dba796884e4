"""What to suggest, and what to settle, before a study runs. Imports no Keras."""

from contextlib import suppress
from math import prod

from robustlab.data import DataRequest, Dataset, Split
from robustlab.data.limits import LEAST_SIDE, MOST_SIDE
from robustlab.data.named import is_name
from robustlab.errors import RobustLabError
from robustlab.models.files.vetting import check_model_file
from robustlab.models.pretrained.weights import MEGABYTES, PHOTO_SIDE, is_pretrained, needs_download
from robustlab.study.definition import Study

# At 224 pixels, this many photos take three quarters of a gigabyte and minutes on a CPU.
_MOST_PHOTOS = 5000
_SMALLEST_PHOTO_SIDE = 32


def recommends_pretrained(dataset: Dataset) -> bool:
    """Whether these are photos, and too few for a network to learn much from scratch."""
    return (
        dataset.background is None
        and min(dataset.shape[:2]) >= _SMALLEST_PHOTO_SIDE
        and len(dataset.indices(Split.TRAIN)) <= _MOST_PHOTOS
    )


def uses_pretrained(study: Study) -> bool:
    return any(is_pretrained(recipe, study.training) for recipe in study.models)


def backbone_download(study: Study) -> str | None:
    """A sentence on what running the study would fetch; None if it needs nothing."""
    name = study.training.backbone
    if not uses_pretrained(study) or not needs_download(name):
        return None
    size = f"{MEGABYTES[name]} MB" if name in MEGABYTES else "size unknown"
    return (
        f"The pretrained network needs {name} ({size}), which is downloaded once from "
        "huggingface.co; your images are not sent."
    )


def working_request(study: Study) -> DataRequest:
    """The study's data at the size that its models need, unless it sets one. For new runs only.

    Datasets opened by name have small images, which a model enlarges for itself.
    """
    request = study.data
    if request.size is not None or all(map(is_name, request.paths)):
        return request
    # A backbone takes any size, so a model file's own comes first.
    size = max(_model_file_sizes(study), key=prod, default=None)
    if size is None and uses_pretrained(study):
        size = (PHOTO_SIDE, PHOTO_SIDE)
    return request.model_copy(update={"size": size})


def _model_file_sizes(study: Study) -> list[tuple[int, int]]:
    sizes = []
    for recipe in study.models:
        # A bad file is reported when its turn comes, and the other models carry on.
        with suppress(RobustLabError):
            sizes.append(recipe.file and check_model_file(recipe.file.path).signature.size)
    return [size for size in sizes if size and min(size) >= LEAST_SIDE and max(size) <= MOST_SIDE]
