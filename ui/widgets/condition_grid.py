"""One image under each of several conditions."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Signal

from robustlab.corruptions import Condition, corrupt
from robustlab.data import Dataset
from robustlab.data.photos import photos_at
from robustlab.images import Images
from robustlab.progress import Progress

from ..worker import Worker
from .thumbnails import Thumbnails


class ConditionGrid(Thumbnails):
    chosen = Signal(object)
    """The `Condition` that was clicked."""

    def __init__(self, name: str, previews: Worker, empty: str = "") -> None:
        super().__init__(name, empty)
        self._previews = previews
        self._asked: object = None
        self.conditions: Sequence[Condition] = ()
        self.activated.connect(lambda place: self.chosen.emit(self.conditions[place]))

    def show_conditions(
        self, dataset: Dataset, index: int, conditions: Sequence[Condition], captions: Sequence[str]
    ) -> None:
        asked = (dataset.fingerprint, index, conditions)
        if asked == self._asked:
            return
        self._asked = asked

        def work(progress: Progress) -> list[Images]:
            image = photos_at(dataset, np.array([index]), dataset.photo_side)[0][None]
            return [
                corrupt(
                    image,
                    each.before_attack,
                    seed=0,
                    background=dataset.background,
                    progress=progress,
                )
                for each in conditions
            ]

        def explanation(place: int) -> str:
            steps = conditions[place].steps
            return "\n".join(
                [conditions[place].spelling, *(s.corruption.description for s in steps)]
            )

        def accept(made: list[Images]) -> None:
            self.conditions = conditions
            self.show_images(len(made), lambda at: made[at][0], captions.__getitem__, explanation)

        self._previews.submit(work, accept, key=self)
