"""Test images as the models saw them, with their predictions.

`images` is the run's whole test set, uncorrupted: `run.test_photos(dataset)`.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from robustlab.analysis import Results, find_images, only_right_in, telling_images
from robustlab.analysis.wording import counted, percent
from robustlab.corruptions import Condition
from robustlab.images import Image, Photos
from robustlab.report.charts import Caption, ImageGrid, Selection, Tile
from robustlab.report.charts.labelling import (
    condition_title,
    pairing,
    seed_note,
    sentences,
    style_of,
)
from robustlab.report.themes import Style
from robustlab.study.scoring.attacks import as_seen


def image_grid(
    results: Results,
    images: Photos,
    model: str,
    condition: Condition,
    *,
    true_class: int | None = None,
    predicted: int | None = None,
    mistakes_only: bool = False,
    among: Sequence[int] | None = None,
    limit: int = 60,
) -> ImageGrid:
    """The images behind a click, the most confident prediction first."""
    found = find_images(
        results,
        model,
        condition,
        true_class=true_class,
        predicted=predicted,
        mistakes_only=mistakes_only,
    )
    what = "Mistakes" if mistakes_only else "Images"
    order = "the most confident first"
    if among is not None:
        found = found[np.isin(found, among)]
        predictions = results.scored(model, condition)[0].predictions[condition]
        is_right = predictions.predicted[found] == results.run.test.labels[found]
        found = found[np.argsort(is_right, kind="stable")]
        what, order = f"{what} in the group", "mistakes first"
    what += "" if true_class is None else f" of class {results.classes[true_class]}"
    what += "" if predicted is None else f" predicted as {results.predictable[predicted]}"
    shown = found[:limit]
    tiles = []
    for index, image in _as_tested(results, images, model, condition, shown):
        said, confidence = _prediction(results, model, condition, index)
        truth = _truth(results, index)
        tiles.append(
            Tile(
                image,
                (truth, Caption(f"→ {said.text}", said.tone), Caption(confidence, "muted")),
                f"True class: {truth.text}\nPredicted: {said.text}\nConfidence: {confidence}",
                Selection(model, condition, image=index),
            )
        )
    key = f"Under each: true class, prediction and confidence; {order}"
    return ImageGrid(
        title=f"{what} · {pairing(model, condition)}",
        note=_note(results, len(shown), len(found), key),
        tiles=tuple(tiles),
        caption_titles=("True class", "Predicted", "Confidence"),
    )


def predictions_grid(
    results: Results, images: Photos, condition: Condition, limit: int = 24
) -> ImageGrid:
    """The same images with each model's prediction, starting with those they disagree on."""
    shown = telling_images(results, condition, limit)
    title = f"The same images, each model's prediction · {condition_title(condition)}"
    key = "The true class stands first. Images on which the models disagree lead"
    note = _note(results, len(shown), min([results.n, *results.sample_sizes(condition)]), key)
    models = results.models_under(condition)
    return _by_model(title, note, results, images, models, condition, shown)


def disagreement_grid(
    results: Results, images: Photos, model: str, other: str, condition: Condition, limit: int = 60
) -> ImageGrid:
    """The images that `model` gets right and `other` gets wrong."""
    found = only_right_in(results, model, other, condition)
    shown = found[:limit]
    title = f"Right for {model}, wrong for {other} · {condition_title(condition)}"
    note = _note(results, len(shown), len(found), "The true class stands first")
    return _by_model(title, note, results, images, (model, other), condition, shown)


def _by_model(
    title: str,
    note: str,
    results: Results,
    images: Photos,
    models: Sequence[str],
    condition: Condition,
    shown: NDArray[np.intp],
) -> ImageGrid:
    legend = tuple((model, style_of(results, model)) for model in models)
    tiles = []
    for index, image in _as_tested(results, images, models[0], condition, shown) if models else ():
        truth = _truth(results, index)
        captions, lines = [truth], [f"True class: {truth.text}"]
        for model, style in legend:
            said, confidence = _prediction(results, model, condition, index, style)
            captions.append(said)
            lines.append(f"{model}: {said.text} ({confidence})")
        selection = Selection(condition=condition, image=index)
        tiles.append(Tile(image, tuple(captions), "\n".join(lines), selection))
    titles = ("True class", *models)
    return ImageGrid(title=title, note=note, tiles=(*tiles,), legend=legend, caption_titles=titles)


def _as_tested(
    results: Results, images: Photos, model: str, condition: Condition, shown: NDArray[np.intp]
) -> Iterable[tuple[int, Image]]:
    run, trained = results.model(model).run, results.scored(model, condition)[0]
    tested = as_seen(run, trained, condition, images, shown) if len(shown) else ()
    return zip(shown.tolist(), tested, strict=True)


def _truth(results: Results, index: int) -> Caption:
    return Caption(results.classes[results.run.test.labels[index]])


def _prediction(
    results: Results, model: str, condition: Condition, index: int, style: Style | None = None
) -> tuple[Caption, str]:
    predictions = results.scored(model, condition)[0].predictions[condition]
    predicted = predictions.predicted[index]
    right = predicted == results.run.test.labels[index]
    caption = Caption(
        results.predicted_name(model, predicted), "right" if right else "wrong", style
    )
    return caption, percent(float(predictions.confidence[index]), 0)


def _note(results: Results, shown: int, found: int, key: str) -> str:
    if not found:
        return "There are no such images."
    count = counted(found, "image") if shown == found else f"{shown:,} of {found:,} images"
    return sentences(count, key, seed_note(results))
