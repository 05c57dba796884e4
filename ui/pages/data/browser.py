"""Every image of the dataset, one of them up close, and the files that were skipped."""

import numpy as np
from PySide6.QtWidgets import QFrame

from robustlab.analysis.wording import counted
from robustlab.data import Dataset, Split, stored_image
from robustlab.data.audit.decisions import split_name
from robustlab.data.dataset import LEFT_OUT
from robustlab.errors import RobustLabError
from robustlab.images import Image

from ...samples import interleaved
from ...state import AppState
from ...theme import CARD_GAP, GAP
from ...widgets.controls import Choice, Segments
from ...widgets.frames import Card
from ...widgets.layout import STRETCH, column, panel, row, stacked
from ...widgets.pictures import Picture
from ...widgets.text import RIGHT, ElidedLabel, Label
from ...widgets.text_table import TextTable
from ...widgets.thumbnails import Thumbnails

_MOST_LISTED = 2000
_LETTERS_SHOWN = 13


class Browser(Card):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._dataset: Dataset | None = None
        self.shown = np.arange(0)
        """The dataset's indices, in the grid's order."""
        self.classes = Choice[int | None]("Class")
        self.splits = Choice[int | None]("Split", [("All splits", None)], letters=8)
        self.sources = Choice[int | None]("Source")
        self._count = ElidedLabel(role="muted")
        self.view = Segments("Show", [("Images", 0), ("Skipped", 1)])
        self.grid = Thumbnails("Images", "No images match.")
        self.close_up = CloseUp(state)
        self.skipped = TextTable("Skipped files", ("File", "Why it was skipped"))
        self._stack = stacked(panel(column(self.grid, self.close_up, grow=self.grid)), self.skipped)
        filters = (self.classes, self.splits, self.sources)
        self.body.addLayout(row(*filters, self._count, self.view, grow=self._count))
        self.body.addWidget(self._stack, 1)
        for each in filters:
            each.chosen.connect(self._filter)
        self.view.chosen.connect(self._stack.setCurrentIndex)
        self.grid.selected.connect(self._on_selected)

    def show_dataset(self, dataset: Dataset) -> None:
        if dataset is self._dataset:
            return
        self._dataset = dataset
        splits = [str(split).capitalize() for split in Split]
        for choice, everything, names in (
            (self.classes, "All classes", dataset.classes),
            (self.splits, "All splits", splits + ["Left out"] * (LEFT_OUT in dataset.splits)),
            (self.sources, "All sources", dataset.source_names),
        ):
            choice.set_options([(everything, None), *((n, i) for i, n in enumerate(names))])
            choice.set_value(None)
        self.sources.setVisible(len(dataset.source_names) > 1)
        side = 56 if max(dataset.shape[:2]) <= 56 else 80
        self.grid.set_cells(side, [name[:_LETTERS_SHOWN] for name in dataset.classes])
        self._list_skipped(dataset)
        self._filter()

    def _list_skipped(self, dataset: Dataset) -> None:
        rows = [(file.path, file.reason) for file in dataset.skipped[:_MOST_LISTED]]
        if more := len(dataset.skipped) - len(rows):
            rows.append((f"and {more:,} more", "'robustlab inspect --json' lists them all"))
        self.skipped.show_rows(rows)
        self.view.buttons[1].setText(f"Skipped ({len(dataset.skipped):,})")
        self.view.setVisible(bool(dataset.skipped))
        self.view.buttons[0].click()

    def _filter(self) -> None:
        dataset = self._dataset
        assert dataset
        matching = (dataset.splits == LEFT_OUT) == (self.splits.value == LEFT_OUT)
        for choice, values in (
            (self.classes, dataset.labels),
            (self.splits, dataset.splits),
            (self.sources, dataset.sources),
        ):
            if choice.value is not None:
                matching &= values == choice.value
        self.shown = shown = interleaved(dataset, np.flatnonzero(matching))
        self._count.setText(counted(len(shown), "image"))
        self.grid.show_images(
            len(shown),
            lambda place: dataset.images[shown[place]],
            lambda place: dataset.classes[dataset.labels[shown[place]]],
            lambda place: "\n".join(describe(dataset, shown[place])),
        )
        self.grid.set_current(0 if len(shown) else None)
        self.close_up.setVisible(len(shown) > 0)
        if len(shown):
            self._on_selected(0)

    def _on_selected(self, place: int) -> None:
        assert self._dataset
        self.close_up.show_image(self._dataset, int(self.shown[place]))


def describe(dataset: Dataset, index: int) -> tuple[str, str, str]:
    """The image's class, its place in the study, and where it came from."""
    source = dataset.source_names[dataset.sources[index]]
    return (
        f"Class: {dataset.classes[dataset.labels[index]]}",
        f"Split: {split_name(dataset, index)}, from {source}",
        dataset.origin(index),
    )


class CloseUp(QFrame):
    """An image as it is stored, beside what the models see."""

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.setProperty("role", "inset")
        self._previews = state.previews
        self.stored, self.seen = Picture(84, "As stored"), Picture(84, "As the models see it")
        self._stored_size, self._seen_size = Label(role="caption"), Label(role="caption")
        self.lines = (ElidedLabel(role="heading"), ElidedLabel(), ElidedLabel(role="muted"))
        words = column(STRETCH, *self.lines, STRETCH, gap=GAP // 2)
        box = row(words, gap=CARD_GAP, margin=(2 * GAP, GAP, GAP, GAP), grow=words)
        for title, size, picture in (
            ("As stored", self._stored_size, self.stored),
            ("Working size", self._seen_size, self.seen),
        ):
            size.setAlignment(RIGHT)
            labels = column(STRETCH, Label(title, align=RIGHT), size, STRETCH, gap=2)
            box.addLayout(row(labels, picture))
        self.setLayout(box)

    def show_image(self, dataset: Dataset, index: int) -> None:
        for label, text in zip(self.lines, describe(dataset, index), strict=True):
            label.setText(text)
        self.seen.show_image(dataset.images[index])
        self._seen_size.setText(_size(dataset.images[index]))
        self.stored.show_image(None)
        self._previews.submit(
            lambda _: stored_image(dataset, index),
            self._show_stored,
            key=self,
            on_error=self._explain_absence,
        )

    def _show_stored(self, image: Image) -> None:
        self.stored.show_image(image)
        self._stored_size.setText(_size(image))

    def _explain_absence(self, error: RobustLabError) -> None:
        self._stored_size.setText("not available")
        self.lines[-1].setText(str(error))


def _size(image: Image) -> str:
    height, width, channels = image.shape
    return f"{width}×{height} {'colour' if channels == 3 else 'grey'}"
