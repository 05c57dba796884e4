"""Heat maps over photos. These run the model, so use them on the thread that opened it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from robustlab.analysis import Results, find_images, verdict
from robustlab.analysis.wording import percent
from robustlab.corruptions import CLEAN, Condition, corrupt
from robustlab.data.classes import some_of
from robustlab.data.images.sizing import reduced
from robustlab.data.photos import at_side
from robustlab.errors import RobustLabError
from robustlab.images import Image, Photos, image_keys
from robustlab.models.attacks.attacking import attack
from robustlab.models.heat_maps import maps_and_method, overlay
from robustlab.models.model import Model
from robustlab.progress import Progress
from robustlab.report.charts import Caption, ImageGrid, Selection, Tile
from robustlab.report.charts.highlights import telling_condition
from robustlab.report.charts.labelling import condition_title, pairing, sentences
from robustlab.study import Run, open_model
from robustlab.study.scoring.attacks import as_seen

_REPORTED = 2


def heat_map_grid(
    model: Model,
    photo: Image,
    changed: Image,
    condition: Condition,
    true_class: int | None,
    progress: Progress,
    larger: Image | None = None,
) -> ImageGrid:
    """A row for the photo and one for it under the condition, with the same two classes in each.

    Those are the true class or else the prediction on the photo, and its strongest rival.
    `larger` is the photo at the model's `clean_side`, on which a run takes its clean scores.
    """
    views = {CLEAN: photo} | {condition: changed}
    scored = views if larger is None else views | {CLEAN: larger}
    scores = model.probabilities([*scored.values()], progress)
    first = int(scores[0].argmax()) if true_class is None else true_class
    rival = next(int(each) for each in np.argsort(-scores[-1], kind="stable") if each != first)
    roles = {
        first: "Clean prediction" if true_class is None else "True class",
        rival: "Wrong class" if scores[-1].argmax() == rival else "Runner-up",
    }
    tiles = []
    for (shown, image), own in zip(views.items(), scores, strict=True):
        said = int(own.argmax())
        outcome = Caption(
            f"→ {model.classes[said]}",
            "plain" if true_class is None else "right" if said == true_class else "wrong",
        )
        tiles.append(Tile(image, (Caption(str(shown), "muted"), outcome), condition_title(shown)))
        maps, method = maps_and_method(model, image, [*roles], progress)
        for (label, role), heat in zip(roles.items(), maps, strict=True):
            words = f"{model.classes[label]}, {percent(float(own[label]), 0)}"
            role += "" if heat.any() else ": no part"
            captions = (Caption(role, "muted"), Caption(words))
            tiles.append(Tile(overlay(image, heat), captions, f"{role}\n{words}"))
    return ImageGrid(
        title=f"Heat maps · {pairing(model.recipe.name, condition)}",
        note=sentences(
            f"Bright parts speak for the class, by {method}",
            "Each map has its own scale",
        ),
        tiles=tuple(tiles),
        columns=3,
        large=True,
        caption_titles=("Shows", "Class"),
    )


def scored_image_grid(
    results: Results, images: Photos, model: Model, chosen: Selection, progress: Progress
) -> ImageGrid:
    """For one of the run's test images, as the chosen model was scored on it."""
    name, condition, index = chosen.model, chosen.condition, chosen.image
    assert name is not None and condition is not None and index is not None
    run, trained = results.model(name).run, results.scored(name, condition)[0]
    changed = as_seen(run, trained, condition, images, np.array([index]))[0]
    label = int(run.test.labels[index])
    larger = at_side(images, model.clean_side(run.manifest.revisions.photo_side))[index]
    return heat_map_grid(model, images[index], changed, condition, label, progress, larger)


def worth_explaining(results: Results, model: str, condition: Condition) -> list[Selection]:
    """Mistakes that the condition caused, then other mistakes, then the rest; the surest first."""

    def mistakes(under: Condition) -> NDArray[np.intp]:
        is_known = results.scored(model, under)
        return find_images(results, model, under, mistakes_only=True) if is_known else found[:0]

    found = find_images(results, model, condition)
    order = np.lexsort((np.isin(found, mistakes(CLEAN)), ~np.isin(found, mistakes(condition))))
    return [Selection(model, condition, image=int(each)) for each in found[order[:_REPORTED]]]


def report_grids(
    results: Results, images: Photos, opened: Callable[[str], Model | None], progress: Progress
) -> tuple[ImageGrid, ...]:
    """A few mistakes of the baseline and of the model to use. `opened` may decline a model."""
    grids, condition = [], telling_condition(results)
    for name in dict.fromkeys((results.baseline, verdict(results).recommended)):
        if name and results.scored(name, condition) and (model := opened(name)):
            for chosen in worth_explaining(results, name, condition):
                progress.update("Drawing heat maps")
                grids.append(scored_image_grid(results, images, model, chosen, progress))
    return tuple(grids)


def stored_model(results: Results, progress: Progress, name: str) -> Model | None:
    """None for one that is code."""
    compared = results.model(name)
    recipe = compared.recipe
    return open_model(compared.run, recipe.name, None, progress) if recipe.is_stored else None


def new_image_grid(
    run: Run,
    model: Model,
    larger: Image,
    condition: Condition,
    label: str | None,
    progress: Progress,
) -> ImageGrid:
    """For any photo at the model's `clean_side`. `label` is its true class, if that is known."""
    side = run.manifest.revisions.photo_side
    photo = reduced(larger, side, larger.shape[2]) if side else larger
    classes, background = run.dataset.classes, run.dataset.spec.background
    if label is not None and label not in classes:
        raise RobustLabError(
            f"There is no class called '{label}'. There are {some_of(classes, 10)}."
        )
    true_class = None if label is None else classes.index(label)
    before = condition.before_attack
    changed = corrupt(photo[None], before, seed=run.study.seed, background=background)
    if condition.attack:
        said = model.probabilities(changed, progress).argmax(axis=1)
        labels = said if true_class is None else np.array([true_class])
        keys = image_keys(changed)
        changed = np.array(attack(model, changed, labels, keys, condition.attack, progress)[0])
    return heat_map_grid(model, photo, changed[0], condition, true_class, progress, larger)
