"""What test images can have in common: their statistics, their source and their table's columns."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robustlab.data import Dataset
from robustlab.data.columns import table_columns
from robustlab.images import Images
from robustlab.models.classifier import chunks
from robustlab.progress import Progress
from robustlab.study import Run

# A measure is cut where these fractions of the images lie beyond, at either end.
_TAILS = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)
_MOST_VALUES, _FEW_VALUES = 100, 10
_STATISTICS = {
    "brightness": ("dark", "bright"),
    "contrast": ("low-contrast", "high-contrast"),
    "sharpness": ("smooth", "finely detailed"),
    "colourfulness": ("drab", "colourful"),
    "warmth": ("bluish", "reddish"),
}


@dataclass(frozen=True, eq=False)
class Trait:
    members: NDArray[np.bool_]
    """One for each of the run's images."""
    rule: str
    """Such as "brightness < 62" or "camera = B"."""
    adjective: str = ""


def traits_of(run: Run, dataset: Dataset, progress: Progress) -> tuple[Trait, ...]:
    """Of the uncorrupted images, measured at the working size."""
    places, parts = run.locate_test(dataset), []
    for rows in chunks(len(places), dataset.shape):
        progress.update("Measuring the images", rows.start, len(places))
        parts.append(statistics(dataset.images[places[rows]]))
    traits: list[Trait] = []
    for (name, adjectives), values in zip(_STATISTICS.items(), np.hstack(parts), strict=True):
        traits += cuts(name, values, adjectives)
    traits += _values("source", [run.dataset.sources[each].name for each in run.test.sources])
    for name, cells in table_columns(dataset, places, progress).items():
        traits += _column(name, cells)
    return tuple(traits)


def statistics(images: Images) -> NDArray[np.float32]:
    """(statistics, N), each in grey levels of 0-255."""
    pixels = images.astype(np.float32).transpose(3, 0, 1, 2).copy()
    grey = pixels.mean(axis=0)
    bends = sum(np.abs(np.diff(grey, 2, axis)).mean(axis=(1, 2)) for axis in (1, 2)) / 2
    colour, warmth = np.ptp(pixels, axis=0), pixels[0] - pixels[-1]
    each = (1, 2)
    return np.array([grey.mean(each), grey.std(each), bends, colour.mean(each), warmth.mean(each)])


def cuts(
    name: str, values: NDArray[np.floating], adjectives: tuple[str, str] = ("", "")
) -> Iterator[Trait]:
    """Each rule's rounded number is the very one that divides the images."""
    low, high = np.nanquantile(values, [_TAILS, 1 - np.array(_TAILS)]).tolist()
    spread = high[0] - low[0]
    digits = 2 - int(np.floor(np.log10(spread))) if spread > 0 else 0
    for edge in dict.fromkeys(round(each, digits) for each in low):
        yield Trait(values <= edge, f"{name} ≤ {edge:.12g}", adjectives[0])
    for edge in dict.fromkeys(round(each, digits) for each in high):
        yield Trait(values >= edge, f"{name} ≥ {edge:.12g}", adjectives[1])


def _column(name: str, cells: Sequence[str]) -> Iterator[Trait]:
    try:
        numbers = np.array([cell or "nan" for cell in cells], float)
    except ValueError:
        yield from _values(name, cells)
        return
    numbers[np.isinf(numbers)] = np.nan
    # A number may be a measure, or the code of a camera or a site.
    if (distinct := len(np.unique(numbers[~np.isnan(numbers)]))) > _FEW_VALUES:
        yield from cuts(name, numbers)
    if distinct <= _MOST_VALUES:
        yield from _values(name, cells)


def _values(name: str, cells: Sequence[str]) -> Iterator[Trait]:
    column = np.array(cells, object)
    for value, count in Counter(cells).most_common(_MOST_VALUES):
        if 1 < count < len(cells):
            yield Trait(column == value, f"{name} = {value}" if value else f"no {name}")
