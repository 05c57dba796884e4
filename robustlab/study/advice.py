"""What to suggest, and what to settle, before a study runs. Imports no Keras."""

from math import prod

from robustlab.data import DataRequest, Dataset, Split, open_dataset
from robustlab.data.images.spec import Size
from robustlab.data.limits import LEAST_SIDE, MOST_SIDE
from robustlab.data.named import is_name
from robustlab.models.networks.recipe import NetworkRecipe
from robustlab.models.pretrained.weights import BACKBONE_SIZE, MEGABYTES, needs_download
from robustlab.progress import Progress
from robustlab.study.definition import Study

_SMALLEST_PHOTO_SIDE = 32
# So many tiny photos teach a network as much as a backbone would, in a fraction of the time.
_TINY_SIDE, _ENOUGH_TINY_PHOTOS = 56, 5000


def needs_trial(study: Study, dataset: Dataset) -> bool:
    """Whether the network is left open, and a pretrained one could be the better."""
    side, training = min(dataset.spec.corrupted_shape[:2]), study.training
    return (
        any(recipe.network_in(training) == "auto" for recipe in _networks(study))
        and training.method == "fast"
        and dataset.spec.kind == "photo"
        and side >= _SMALLEST_PHOTO_SIDE
        and (side > _TINY_SIDE or len(dataset.indices(Split.TRAIN)) <= _ENOUGH_TINY_PHOTOS)
    )


def uses_pretrained(study: Study) -> bool:
    return any(recipe.is_pretrained(study.training) for recipe in _networks(study))


def _networks(study: Study) -> list[NetworkRecipe]:
    return [recipe for recipe in study.models if isinstance(recipe, NetworkRecipe)]


def backbone_download(study: Study, dataset: Dataset | None = None) -> str | None:
    """A sentence on what running the study would fetch; None if it needs nothing."""
    training = study.training
    recipes = _networks(study)
    if dataset and needs_trial(study, dataset):
        recipes.append(NetworkRecipe(name="trial", network="pretrained"))
        if training.effort == "thorough":
            recipes.append(NetworkRecipe(name="trial", network="fine-tuned"))
    names = dict.fromkeys(r.backbone_in(training) for r in recipes if r.is_pretrained(training))
    missing = [
        f"{name} ({f'{MEGABYTES[name]} MB' if name in MEGABYTES else 'size unknown'})"
        for name in names
        if needs_download(name)
    ]
    if not missing:
        return None
    return (
        f"The pretrained network needs {' and '.join(missing)}, to be downloaded once from "
        "huggingface.co; your images are not sent."
    )


def open_data_for(study: Study, progress: Progress, opened: Dataset | None = None) -> Dataset:
    """The study's data, or the data that is already `opened`, at the size that its models need."""
    opened = opened or open_dataset(working_request(study), progress)
    if opened.request is None:
        return opened
    request = working_request(study.changed(data=opened.request))
    if not request.size and opened.spec.kind != "photo" and not all(map(is_name, request.paths)):
        request = request.model_copy(update={"size": _size_for_drawings(study, opened)})
    return opened if request == opened.request else open_dataset(request, progress)


def _size_for_drawings(study: Study, dataset: Dataset) -> Size | None:
    """Models read photos at sizes of their own, but drawings only at the working size."""
    if not any(recipe.needs_training_images for recipe in study.models):
        return None
    sizes = (recipe.preferred_size(study.training) for recipe in study.models)
    if wishes := [s for s in sizes if s and min(s) >= LEAST_SIDE and max(s) <= MOST_SIDE]:
        return max(wishes, key=prod)
    stored = dataset.spec.sizes
    is_reduced = stored is None or max(map(prod, stored), default=0) > prod(dataset.shape[:2])
    return BACKBONE_SIZE if uses_pretrained(study) and is_reduced else None


def working_request(study: Study) -> DataRequest:
    """The study's data, split for its models. For new runs only."""
    request = study.data
    if not any(recipe.needs_training_images for recipe in study.models):
        # A split that the user spelt out stands.
        is_asked_for = not request.shuffle or request.test_share != DataRequest().test_share
        return request.model_copy(update={"train": request.train and is_asked_for})
    return request.model_copy(update={"train": True})
