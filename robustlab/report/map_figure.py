"""The Map's colours, and the Map as a figure or a table."""

import colorsys
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from robustlab.analysis.audit import Suspects
from robustlab.corruptions import CLEAN
from robustlab.data import Dataset, Split
from robustlab.data.audit.decisions import image_name, split_name
from robustlab.data.dataset import LEFT_OUT
from robustlab.files import Row, csv_text, writing
from robustlab.images import Floats
from robustlab.report.themes import PRINT, Style, Theme
from robustlab.study.runs.run import UNSCORED, Run

FORMATS = ("png", "svg", "pdf", "csv")
MOST_IN_LEGEND = 20
_SERIES = 10


@dataclass(frozen=True, eq=False)
class Colouring:
    """`kinds` index `names`. An image of the kind -1 stays in the background."""

    title: str
    kinds: NDArray[np.integer]
    names: Sequence[str]

    def colours(self, theme: Theme) -> list[str]:
        """For each name, and then for the background."""
        if len(self.names) <= _SERIES:
            return [*(theme.colour(Style(n)) for n in range(len(self.names))), theme.grid]
        # Steps of the golden ratio keep any number of hues apart.
        hues = (
            colorsys.hls_to_rgb(n * 0.618, 0.4 + n % 3 / 10, 0.7) for n in range(len(self.names))
        )
        return [*("#" + bytes(round(255 * v) for v in rgb).hex() for rgb in hues), theme.grid]


@dataclass(frozen=True, eq=False)
class Moves:
    """Where a condition takes the images at `rows`."""

    condition: str
    rows: NDArray[np.intp]
    points: Floats


def by_class(dataset: Dataset) -> Colouring:
    kinds = np.where(dataset.splits == LEFT_OUT, -1, dataset.labels)
    return Colouring("class", kinds, dataset.classes)


def colourings(
    dataset: Dataset, suspects: Suspects | None, run: Run | None
) -> dict[str, Colouring]:
    """By title. `run` is one that was made from `dataset`, whose mistakes can then be shown."""
    splits = [*map(str, Split), *["left out"] * (LEFT_OUT in dataset.splits)]
    found = [by_class(dataset), Colouring("split", dataset.splits, splits)]
    if len(dataset.source_names) > 1:
        found.append(Colouring("source", dataset.sources, dataset.source_names))
    if suspects is not None:
        kinds = np.full(len(dataset), -1)
        kinds[suspects.rows] = 0
        found.append(Colouring("suspect label", kinds, ["suspect"]))
    if run:
        rows = run.locate_test(dataset)
        for model in (each for each in run.models if CLEAN in each.predictions):
            predicted, kinds = (
                model.predictions[CLEAN].predicted[: len(rows)],
                np.full(len(dataset), -1),
            )
            kinds[rows] = np.where(predicted == UNSCORED, -1, predicted != dataset.labels[rows])
            found.append(Colouring(f"mistakes of {model.name}", kinds, ["right", "wrong"]))
    return {each.title: each for each in found}


def save_map(
    path: Path, dataset: Dataset, points: Floats, colouring: Colouring, moves: Moves | None = None
) -> None:
    """In the format that the suffix names."""
    content = map_bytes(path.suffix.lower()[1:], dataset, points, colouring, moves)
    with writing(path) as partial:
        partial.write_bytes(content)


def map_bytes(
    file_format: str, dataset: Dataset, points: Floats, colouring: Colouring, moves: Moves | None
) -> bytes:
    if file_format == "csv":
        return csv_text(_rows(dataset, points, moves)).encode()
    from matplotlib.collections import LineCollection
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    from robustlab.report.render.figures import drawing
    from robustlab.report.render.lettering import families

    colours, file = np.array(colouring.colours(PRINT)), io.BytesIO()
    kinds, area = colouring.kinds, float(np.clip(20_000 / len(points), 1, 20))
    order = np.lexsort((dataset.keys, kinds >= 0))
    with drawing():
        figure = Figure((6.5, 5.2), layout="constrained")
        axes = figure.add_subplot(aspect="equal")
        axes.set_axis_off()
        axes.invert_yaxis()  # as on screen
        x, y = points[order].T
        opacity = 0.2 if moves else 1
        axes.scatter(x, y, area, colours[kinds[order]], alpha=opacity, lw=0, rasterized=True)
        title = f"{dataset.name}, by {colouring.title}"
        if moves:
            own, ends = colours[kinds[moves.rows]], np.stack([points[moves.rows], moves.points], 1)
            axes.add_collection(LineCollection(list(ends), colors=own, lw=0.4, alpha=0.35))
            axes.scatter(moves.points[:, 0], moves.points[:, 1], 14, own, lw=0)
            title += f", under {moves.condition}"
        texts = [axes.set_title(title, loc="left", wrap=True)]
        if len(colouring.names) <= MOST_IN_LEGEND:
            marks = [Line2D([], [], color=each, marker="o", ls="") for each in colours[:-1]]
            legend = figure.legend(marks, ["x"] * len(marks), loc="outside right center")
            texts += legend.get_texts()
            for text, name in zip(texts[1:], colouring.names, strict=True):
                text.set_text(name if len(name) <= 28 else f"{name[:14]}…{name[-13:]}")
        for text in texts:
            text.set_fontfamily(families(text.get_text()))
        figure.savefig(file, format=file_format, dpi=200)
    return file.getvalue()


def _rows(dataset: Dataset, points: Floats, moves: Moves | None) -> list[Row]:
    rows: list[Row] = [
        [image_name(dataset, row), dataset.classes[label], split_name(dataset, row), x, y]
        for row, (label, (x, y)) in enumerate(
            zip(dataset.labels, points.astype(float).round(4).tolist(), strict=True)
        )
    ]
    header: Row = ["image", "label", "split", "x", "y"]
    if moves:
        header += ["moved x", "moved y"]
        moved = dict(zip(moves.rows, moves.points.astype(float).round(4).tolist(), strict=True))
        rows = [row + moved.get(at, [None, None]) for at, row in enumerate(rows)]
    return [header, *rows]
