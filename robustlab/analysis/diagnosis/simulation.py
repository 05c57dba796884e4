"""What home photos would look like under a chain, worked out on their views where it can be."""

from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from robustlab.analysis.diagnosis.sizes import typical_side
from robustlab.analysis.diagnosis.statistics import Statistics, describe
from robustlab.analysis.diagnosis.suspects import SUSPECTS, Acts, Suspect
from robustlab.analysis.diagnosis.views import Views, middle
from robustlab.corruptions import Condition, Step, corrupt
from robustlab.data.photos import by_shape
from robustlab.images import Background, Image, Images
from robustlab.progress import Progress

Chain = dict[Suspect, float]
"""The strength of each suspect."""

Spreads = dict[str, float]
"""For a suspect's slot: how far its strength varies from photo to photo, either way."""

_Steps = tuple[tuple[Step, Acts], ...]

# So many views are kept for reuse, over all chains: 30 MB of each kind.
_VIEWS_KEPT = 2000
# Blurring a large photo is slow. So its grid is read from a copy with only every so many pixels,
# which keeps at least this shorter side, and its patch from the middle with a margin.
_THINNED_TO, _BLUR_MARGIN = 100, 24


class Simulation:
    def __init__(
        self, photos: list[Image], patch: int, background: Background, progress: Progress
    ) -> None:
        self._patch, self._stride = patch, max(1, typical_side(photos) // _THINNED_TO)
        self._photos = [photo[:: self._stride, :: self._stride].copy() for photo in photos]
        self._middles = [middle(photo, patch + 2 * _BLUR_MARGIN) for photo in photos]
        self._background, self._progress = background, progress
        self._margin = (typical_side(photos) - patch) // 2
        self._rows, self._is_grey = np.arange(len(photos)), photos[0].shape[2] == 1
        # A search changes one step at a time, so most chains begin as a recent one did.
        kept = _VIEWS_KEPT // len(photos)
        self._views = lru_cache(kept)(self._make_views)
        self._blurred = lru_cache(kept)(self._blur)
        self._described = lru_cache(None)(lambda steps: describe(self._views(steps)))

    def __call__(self, chain: Chain, spreads: Spreads) -> Statistics:
        self._progress.check()
        return self._described(
            tuple(
                (each.step(chain[each], spreads.get(each.slot, 0)), each.acts)
                for each in sorted(chain, key=SUSPECTS.index)
                if chain[each] and not (self._is_grey and each.needs_colour)
            )
        )

    def _make_views(self, steps: _Steps) -> Views:
        if not steps:
            return Views.of(self._photos, self._patch, self._middles)
        step, acts = steps[-1]
        if acts is Acts.ON_PHOTO:
            return self._blurred(step)
        views = self._views(steps[:-1])
        grids = views.grids if acts is Acts.ON_PATCH else self._apply(step, views.grids, self._rows)
        margin = self._margin if acts is Acts.BY_PLACE else 0
        if 2 * margin > self._patch:
            # So small a part of the photo is lit evenly.
            return Views(grids, views.patches)
        framed = np.pad(views.patches, [(0, 0), (margin, margin), (margin, margin), (0, 0)])
        inside = slice(margin, margin + self._patch)
        return Views(grids, self._apply(step, framed, self._rows)[:, inside, inside])

    def _blur(self, step: Step) -> Views:
        """Only blurs need more than the views. A chain has one, at its start."""
        ends, stride = np.array(step.level_range or (step.level, step.level)), self._stride
        low, high = ends / stride if step.corruption.in_pixels else np.minimum(ends * stride, 1)
        photos = by_shape(
            self._photos, partial(self._apply, Step(step.name, level_range=(low, high)))
        )
        middles = by_shape(self._middles, partial(self._apply, step)) if stride > 1 else None
        return Views.of(photos, self._patch, middles)

    def _apply(self, step: Step, images: Images, rows: NDArray[np.intp]) -> Images:
        condition, keys = Condition((step,)), rows.astype(np.uint64)
        return corrupt(images, condition, seed=0, background=self._background, keys=keys)
