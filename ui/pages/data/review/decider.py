"""One image up close, beside its twin if it has one, and what can be decided about it."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from robustlab.data import Dataset, stored_image
from robustlab.data.audit.decisions import image_name, split_name
from robustlab.data.audit.review import Review
from robustlab.data.request import Decision

from ....state import AppState
from ....theme import GAP
from ....widgets.controls import Choice, button
from ....widgets.frames import Card
from ....widgets.layout import STRETCH, add, column, row
from ....widgets.pictures import Picture
from ....widgets.text import CENTRE, ElidedLabel, Label, elided, literal
from ....worker import Worker
from .items import Item, class_of, decision_words

_WIDTH, _SIDE = 47 * GAP, 21 * GAP


class _Portrait(QWidget):
    def __init__(self, previews: Worker, name: str) -> None:
        super().__init__()
        self._previews = previews
        self._shown: tuple[Dataset, int] | None = None
        self.picture = Picture(_SIDE, name)
        self.lines = [ElidedLabel(role="heading", align=CENTRE)]
        self.lines += [ElidedLabel(role="caption", align=CENTRE) for _ in range(2)]
        self.setLayout(column(row(STRETCH, self.picture, STRETCH, gap=0), *self.lines, gap=2))

    def show_row(self, dataset: Dataset, at: int, decision: Decision | None) -> None:
        place = ", ".join(filter(None, (split_name(dataset, at), decision_words(decision))))
        texts = class_of(dataset, at), place, image_name(dataset, at)
        for line, text in zip(self.lines, texts, strict=True):
            line.setText(text)
        if self._shown != (dataset, at):
            self._shown = dataset, at
            self.picture.show_image(dataset.images[at])
            self._previews.submit(
                lambda _: stored_image(dataset, at),
                self.picture.show_image,
                key=self,
                on_error=lambda _: None,  # the smaller copy will do
            )


class Decider(Card):
    decided = Signal(str, str)
    """An action, and the new label if it takes one."""
    swapped = Signal()
    undone = Signal()

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.setFixedWidth(_WIDTH)
        self._suggested = ""
        self.first = _Portrait(state.previews, "The image to decide about")
        self.second = _Portrait(state.previews, "Its twin")
        self.reason = Label(role="muted", wrap=True, align=CENTRE)
        self.keep = button("Keep  (K)", partial(self.decided.emit, "keep", ""))
        self.leave_out = button("Leave out  (X)", partial(self.decided.emit, "leave out", ""))
        self.relabel = button("Relabel", lambda: self.decided.emit("relabel", self._suggested))
        self.classes = Choice[str]("Relabel as")
        self.classes.chosen.connect(self._on_class_chosen)
        self.swap = button(
            "Swap sides  (S)", self.swapped.emit, tip="A decision is about the image on the left."
        )
        self.undo = button("Undo  (U)", self.undone.emit)
        self.to_all = QCheckBox("Decide for all selected images")
        add(self.body, row(self.first, self.second, grow=(1, 1)), self.reason, STRETCH)
        add(self.body, self.to_all, self.relabel, row(self.keep, self.leave_out, grow=(1, 1)))
        add(self.body, self.classes, row(self.swap, self.undo, grow=(1, 1)))

    def show_item(self, review: Review, item: Item | None, selected: int) -> None:
        """With several images `selected`, a decision may go for them all."""
        dataset, has_twin = review.dataset, item is not None and item.twin is not None
        self._suggested = (item and item.suggested) or ""
        self.first.setVisible(item is not None)
        self.first.picture.setFixedSize(*[_SIDE if has_twin else _SIDE * 5 // 4] * 2)
        for widget in (self.second, self.swap):
            widget.setVisible(has_twin)
        if item:
            self.first.show_row(dataset, item.row, review.of.get(item.row))
            if item.twin is not None:
                self.second.show_row(dataset, item.twin, review.of.get(item.twin))
        self.reason.setText(f"{item.reason}." if item and item.reason else "")
        name = elided(self._suggested, self.font(), _WIDTH / 2)
        self.relabel.setText(literal(f"Relabel as “{name}”  (R)"))
        self.relabel.setVisible(bool(self._suggested))
        self.classes.set_options([("Relabel as…  (L)", ""), *((n, n) for n in dataset.classes)])
        for each in (self.keep, self.leave_out, self.classes):
            each.setEnabled(item is not None)
        self.undo.setEnabled(review.can_undo)
        self.to_all.setText(f"Decide for all {selected:,} selected images")
        self.to_all.setVisible(selected > 1)

    def _on_class_chosen(self, name: str) -> None:
        self.classes.set_value("")
        if name:
            self.decided.emit("relabel", name)
