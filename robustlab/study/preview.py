"""What a model from elsewhere makes of a few test photos, before any run starts."""

from dataclasses import dataclass

import numpy as np

from robustlab.data import Dataset, Split
from robustlab.images import Image
from robustlab.models.examples import Examples
from robustlab.models.recipe import Recipe
from robustlab.progress import Progress
from robustlab.study.definition import Study
from robustlab.study.making import make_model


@dataclass(frozen=True, eq=False)
class Seen:
    image: Image
    """As the model gets it, but for scaling and the order of channels."""
    label: str
    predicted: str


@dataclass(frozen=True, eq=False)
class ModelPreview:
    notes: tuple[str, ...]
    """How it takes its images and orders its classes, and how that is known."""
    examples: tuple[Seen, ...]


def preview(recipe: Recipe, dataset: Dataset, count: int, progress: Progress) -> ModelPreview:
    """Raises `Undecided` where a run would."""
    model, record = make_model(recipe, Study(), dataset, 0, progress)
    test, examples = Examples.of(dataset, Split.TEST), []
    firsts = np.sort(np.unique(test.labels, return_index=True)[1])
    for row in list(dict.fromkeys([*firsts.tolist(), *range(min(count, len(test)))]))[:count]:
        photo = test.photos(slice(row, row + 1), model.clean_side(recipe.photo_side()))[:]
        image = model.classifier.preprocessing.resized(photo)[0].astype(np.uint8)
        predicted = model.classes[int(model.probabilities(photo, progress).argmax())]
        examples.append(Seen(image, dataset.classes[test.labels[row]], predicted))
    return ModelPreview(record.notes, tuple(examples))
