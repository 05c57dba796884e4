"""What to suggest, and what to settle, before a study runs. Imports no Keras."""

from math import prod

from robustlab.data import DataRequest, Dataset, Split, open_dataset
from robustlab.data.limits import LEAST_SIDE, MOST_SIDE
from robustlab.data.named import is_name
from robustlab.models.networks.recipe import NetworkRecipe
from robustlab.models.pretrained.weights import MEGABYTES, needs_download
from robustlab.models.recipe import TrainedRecipe
from robustlab.progress import Progress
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
    return any(
        isinstance(r, NetworkRecipe) and r.is_pretrained(study.training) for r in study.models
    )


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


def open_data_for(study: Study, progress: Progress, opened: Dataset | None = None) -> Dataset:
    """The study's data, or the data that is already `opened`, at the size that its models need."""
    if opened is None:
        return open_dataset(working_request(study), progress)
    if opened.request is None:
        return opened
    request = working_request(study.changed(data=opened.request))
    return opened if request == opened.request else open_dataset(request, progress)


def working_request(study: Study) -> DataRequest:
    """The study's data, split and sized for its models. For new runs only.

    Datasets opened by name have small images, which a model enlarges for itself.
    """
    request = study.data
    if not any(recipe.needs_training_images for recipe in study.models):
        # A split that the user spelt out stands.
        is_asked_for = not request.shuffle or request.test_share != DataRequest().test_share
        return request.model_copy(update={"train": request.train and is_asked_for})
    if not request.train:
        request = request.model_copy(update={"train": True})
    if request.size is not None or all(map(is_name, request.paths)):
        return request
    # A model that is trained here adapts to any size, so one that was brought comes first.
    wishes = [
        (not isinstance(recipe, TrainedRecipe), prod(size), size)
        for recipe in study.models
        if (size := recipe.preferred_size(study.training))
        and min(size) >= LEAST_SIDE
        and max(size) <= MOST_SIDE
    ]
    return request.model_copy(update={"size": max(wishes)[2]}) if wishes else request
