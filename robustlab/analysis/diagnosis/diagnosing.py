"""From two sets of photos to a diagnosis."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from robustlab.analysis.diagnosis.distance import gaps
from robustlab.analysis.diagnosis.search import search
from robustlab.analysis.diagnosis.simulation import Chain, Simulation, Spreads
from robustlab.analysis.diagnosis.sizes import STORED_UP_TO, comparable, patch_side, typical_side
from robustlab.analysis.diagnosis.statistics import describe
from robustlab.analysis.diagnosis.suspects import SUSPECTS
from robustlab.analysis.diagnosis.value import Diagnosis, Example
from robustlab.analysis.diagnosis.views import Views
from robustlab.analysis.wording import rounded
from robustlab.corruptions import CORRUPTIONS, Condition, Step, corrupt
from robustlab.corruptions.families.backdrops import has_backdrop
from robustlab.data import Dataset, Split, read_unlabelled
from robustlab.data.images.sizing import reduced
from robustlab.data.photos import photos_at, take
from robustlab.errors import RobustLabError
from robustlab.images import Background, Image, Photos
from robustlab.progress import Notice, Progress

FEWEST_PHOTOS, MOST_PHOTOS = 20, 200
_SEARCHED_ON = 16
_CHECKED_FOR_BACKDROP = 50
_EXAMPLES = 6
# A smaller distance, in units of how much photos vary anyway, is a trifle.
_LEAST_GAP = 0.8
# Even where photos do not vary, a range allows for the error in its level.
_LEAST_SPREAD = 0.12


def diagnose_folder(
    dataset: Dataset, field: str | Path, progress: Progress
) -> tuple[Diagnosis, list[str]]:
    """Also gives the names of the field images that it used."""
    side = dataset.photo_side and STORED_UP_TO * dataset.photo_side
    names, photos, skipped = read_unlabelled(field, dataset.spec, progress, side, MOST_PHOTOS)
    for file in skipped:
        progress.emit(Notice(f"Skipped {file.path}: {file.reason}"))
    home = home_photos(dataset, side)
    found = diagnose(home, photos, progress, background=dataset.background, side=dataset.photo_side)
    return found, [names[row] for row in found.field_rows]


def home_photos(dataset: Dataset, side: int | None) -> Photos:
    """Without the test set, unless that is all there is. File names do not change their order."""
    rows = np.flatnonzero(dataset.splits < Split.TEST)
    rows = rows if len(rows) else dataset.indices(Split.TEST)
    return photos_at(dataset, rows[np.argsort(dataset.keys[rows])], side)


def diagnose(
    home: Photos,
    field: Photos,
    progress: Progress,
    *,
    background: Background = None,
    side: int | None = None,
    most: int = MOST_PHOTOS,
) -> Diagnosis:
    """The chain of corruptions that makes home photos look most like the field's.

    Levels suit photos that are reduced to a shorter side of `side` before they are corrupted.
    At most `most` field photos are looked at.
    """
    home_rows, field_rows = _sample(home, MOST_PHOTOS, "home"), _sample(field, most, "field")
    progress.update("Comparing the photos")
    ours, theirs = comparable([*take(home, home_rows)], [*take(field, field_rows)], side)
    patch, compared = patch_side(ours), typical_side(ours)
    few, every = (Simulation(p, patch, background, progress) for p in (ours[:_SEARCHED_ON], ours))
    seen = describe(Views.of(theirs, patch))
    fitted, spreads = search(few, every, seen)
    chain = {suspect: at for suspect, at in fitted.items() if not suspect.is_slight(at)}
    # What slight steps explain is neither a difference nor to the credit of the others.
    slight = {suspect: at for suspect, at in fitted.items() if suspect not in chain}
    before, after = gaps(every({}, {}), every(chain, spreads), seen)
    differs = gaps(every({}, {}), every(slight, spreads), seen)[1] >= _LEAST_GAP
    chain, shown = chain if differs else {}, min(side or compared, compared)
    condition, faults = _stated(chain, spreads, compared, shown)

    def example(photo: Image, other: Image) -> Example:
        photo, other = (
            reduced(each, side or max(each.shape), each.shape[2]) for each in (photo, other)
        )
        return Example(
            other, corrupt(photo[None], condition, seed=0, background=background)[0], photo
        )

    def plain(photos: list[Image]) -> float:
        return float(np.mean([has_backdrop(each, None) for each in photos[:_CHECKED_FOR_BACKDROP]]))

    return Diagnosis(
        differs=differs,
        closest=condition,
        closest_explained=max(0, 1 - after / before) if chain and before else 0,
        faults=faults,
        plain_backgrounds=(plain(ours), plain(theirs)),
        reduced_to=side if side == shown else None,
        home_count=len(ours),
        field_rows=tuple(sorted(field_rows.tolist())),
        examples=tuple(map(example, ours[:_EXAMPLES], theirs, strict=False)),
    )


def _sample(photos: Photos, most: int, place: str) -> NDArray[np.intp]:
    rows = np.random.default_rng(0).permutation(len(photos))[:most]
    if len(rows) < FEWEST_PHOTOS:
        raise RobustLabError(
            f"A diagnosis needs at least {FEWEST_PHOTOS} {place} photos, and has {len(rows)}. "
            "With fewer, what they show cannot be told from how they were taken."
        )
    return rows


def _stated(
    chain: Chain, spreads: Spreads, compared: int, shown: int
) -> tuple[Condition, tuple[str, ...]]:
    """In round levels and in words, for photos that are reduced from one side to another."""
    steps, faults = [], []
    for suspect in sorted(chain, key=SUSPECTS.index):
        corruption, strength = CORRUPTIONS[suspect.name], chain[suspect]
        # Reducing a photo shortens a blur, and averages noise away at the same rate.
        factor = shown / compared if corruption.in_pixels or "sigma" in corruption.unit else 1
        spread = max(spreads.get(suspect.slot, 0), _LEAST_SPREAD * min(strength, 2))
        low, middle, high = (
            rounded(factor * level, corruption.neutral)
            for level in suspect.levels(strength, spread)
        )
        steps.append(Step(suspect.name, level_range=(float(low), float(high))))
        faults.append(suspect.words.format(middle))
    return Condition(tuple(steps)), tuple(faults)
