"""Charts for the published studies: their figures beside ours, and digit strings."""

import numpy as np
from numpy.typing import NDArray

from robustlab.analysis import Results
from robustlab.analysis.wording import counted, signed
from robustlab.corruptions import rotate
from robustlab.data.photos import take
from robustlab.images import Images, Photos
from robustlab.models.preprocessing import Preprocessing
from robustlab.papers.published import REPRODUCED_WITHIN, replications
from robustlab.papers.string_scores import readings, string_scores
from robustlab.report.charts import Caption, Cell, Curves, ImageGrid, Selection, Table, Tile
from robustlab.report.charts.accuracy_curves import banded_curve
from robustlab.report.charts.axes import axis_over, percent_axis
from robustlab.report.charts.labelling import (
    from_source,
    headings,
    interval_note,
    model_cell,
    proportion_cell,
    proportion_text,
    seed_note,
    sentences,
    style_of,
)
from robustlab.report.charts.studies import band_lows
from robustlab.report.themes import Style


def published_table(results: Results) -> Table | None:
    if not (compared := replications(results)):
        return None
    about = next(run.study.about for run in results.runs if run.study.published)
    return Table(
        title="Published figures beside ours",
        note=sentences(
            about.credit,
            *about.remarks,
            interval_note(results, "Ranges"),
            f"Bold: over {100 * REPRODUCED_WITHIN:g} points apart, and outside our interval",
        ),
        header=headings(
            "Model", "Condition", "Source", "Published (%)", "Ours (%)", "Gap (points)"
        ),
        rows=tuple(
            (
                model_cell(results, each.model),
                Cell(str(each.published.condition)),
                Cell(each.published.subset),
                Cell(f"{each.published.accuracy:g}", value=each.published.accuracy),
                proportion_cell(
                    each.ours,
                    selection=Selection(each.model, each.published.condition, subset=each.subset),
                ),
                Cell(signed(100 * each.gap), strong=not each.agrees, value=100 * each.gap),
            )
            for each in compared
        ),
        label_columns=3,
    )


def string_curves(results: Results, model: str, *, whole: bool = False) -> Curves:
    """Accuracy per image, or on `whole` strings, for a model among `string_readers(results)`."""
    scores = string_scores(results, model)
    lengths = [score.length for score in scores]
    together = [s.strings_together if whole else s.images_together for s in scores]
    alone = [s.strings_alone if whole else s.images_alone for s in scores]
    lines = (
        ("With context", style_of(results, model), together),
        ("Each image alone", Style(None, "square", "dashed"), alone),
    )
    curves = tuple(
        banded_curve(
            label, style, lengths, points, [f"{label}\n{proportion_text(s)}" for s in points]
        )
        for label, style, points in lines
    )
    what = "Whole strings" if whole else "Images in strings"
    return Curves(
        title=f"{what} · {model}{from_source(results)}",
        note=sentences(
            "The images of a string share one unknown angle; with context, they vote on it",
            f"n = {counted(scores[-1].strings_alone.n, 'string')} at length {lengths[-1]}",
            interval_note(results, "Bands"),
        ),
        x=axis_over("String length (images)", lengths, whole=True),
        y=percent_axis("Strings right (%)" if whole else "Images right (%)", band_lows(curves)),
        curves=curves,
    )


def string_examples(results: Results, images: Photos, model: str, limit: int = 6) -> ImageGrid:
    """The longest strings, each as shown and then rotated upright by the inferred angle."""
    reading = max(readings(results, model), key=lambda each: each.members.shape[1])
    labels = results.run.test.labels[reading.members]
    changed = (reading.alone != reading.together).any(axis=1)
    working = Preprocessing(shape=results.run.dataset.spec.shape)
    background = results.run.dataset.spec.background

    def tile(strip: Images, heading: str, predicted: NDArray[np.int16], at: int) -> Tile:
        read, truth = (" ".join(results.classes[c] for c in row[at]) for row in (predicted, labels))
        right = bool((predicted[at] == labels[at]).all())
        captions = (Caption(heading, "muted"), Caption(read, "right" if right else "wrong"))
        return Tile(np.hstack(list(strip)), captions, f"True: {truth}\nRead: {read}")

    tiles = []
    for at in np.argsort(~changed, kind="stable")[:limit].tolist():
        angle, inferred = reading.angles[at], reading.inferred_angles[at]
        rotated = rotate(
            working.resized(take(images, reading.members[at])).astype(np.uint8), angle, background
        )
        upright = rotate(rotated, -inferred, background)
        tiles.append(tile(rotated, f"Rotated {angle:.0f}°, read alone", reading.alone, at))
        tiles.append(tile(upright, f"Inferred {inferred:.0f}°, in context", reading.together, at))
    return ImageGrid(
        title=f"Strings rotated upright · {model}{from_source(results)}",
        note=sentences(
            "Each pair is one string, as shown and as rotated back by the inferred angle",
            f"Context changes the reading of {changed.sum():,} of "
            f"{counted(len(changed), 'string')}; those stand first",
            seed_note(results),
        ),
        tiles=tuple(tiles),
        columns=4,
        caption_titles=("Shown", "Read as"),
    )
