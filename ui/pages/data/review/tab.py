"""The Audit tab: twins, suspect labels and odd images, to keep, relabel or leave out."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QPushButton

from robustlab.data.audit.decisions import image_name
from robustlab.data.request import Action

from ....state import AppState
from ....theme import CARD_GAP
from ....widgets.controls import Segments, button, menu_button
from ....widgets.frames import Card, EmptyState, Page
from ....widgets.layout import STRETCH, panel, row, stacked
from ....widgets.text import Label
from ....widgets.thumbnails import Thumbnails
from ..asking import start_after_asking
from . import items
from .decider import Decider
from .files import fill_files_menu
from .items import Item

TWINS, LABELS, ODD, SELECTED, DECIDED = "Twins", "Labels", "Odd images", "Selected", "Decided"
_ITEMS: dict[str, Callable[[Any], list[Item]]] = {
    TWINS: items.twin_items,
    LABELS: items.suspect_items,
    ODD: items.odd_items,
}
_PARTS = ("duplicates", "_plain_oddities", "description")


class AuditTab(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(margin=0)
        self._state, self._auditor = state, state.auditor
        self._selected: Sequence[int] = ()
        self._source: object = None
        """What `items` were made from."""
        self._is_kind_chosen = False
        self.items: list[Item] = []
        self.kinds = Segments("Show", [(kind, kind) for kind in (*_ITEMS, SELECTED, DECIDED)])
        self.kinds.chosen.connect(self._on_kind_chosen)
        self.finish = button("Finish the audit", self.start)
        self.files = menu_button("Files", partial(fill_files_menu, self, state))
        self.sentence = Label(role="muted", wrap=True)
        self.grid = Thumbnails("Images to review")
        self.grid.selected.connect(self._show_current)
        self.decider = decider = Decider(state)
        decider.decided.connect(self._decide)
        decider.swapped.connect(self._swap)
        decider.undone.connect(self._undo)
        top = row(self.kinds, STRETCH, self.finish, self.files)
        card = Card("", top, self.sentence, self.grid, grow=self.grid)
        self._content = panel(row(card, decider, gap=CARD_GAP, grow=card))
        sentence = "Look for twins, wrong labels and odd images. Your files are never changed."
        self.empty = EmptyState(sentence, "Audit the data", self.start, glyph="inspect")
        self._stack = stacked(self.empty, self._content)
        self.body.addWidget(self._stack)
        for keys, pressed in (
            *(("K", decider.keep), ("X", decider.leave_out), ("Del", decider.leave_out)),
            *(("R", decider.relabel), ("S", decider.swap)),
            *(("U", decider.undo), ("Ctrl+Z", decider.undo)),
        ):
            self._bind(keys, partial(_press, pressed))
        self._bind("L", decider.classes.showPopup)
        self._auditor.changed.connect(self.invalidate)
        state.draft.data_changed.connect(self.invalidate)

    def start(self) -> None:
        start_after_asking(self, self._auditor, self._auditor.start)
        self.refresh()
        self.grid.setFocus()

    def show_selection(self, rows: Sequence[int]) -> None:
        self._selected, self._selected_in = rows, self._auditor.dataset
        self.kinds.set_value(SELECTED)
        self._on_kind_chosen()

    def refresh(self) -> None:
        with self._state.messages.reporting():
            if self._auditor.dataset:
                self._refresh()

    def _refresh(self) -> None:
        auditor, review = self._auditor, self._auditor.review
        if self._selected and self._selected_in is not auditor.dataset:
            self._selected = ()
        found = {TWINS: auditor.duplicates, LABELS: auditor.suspects, ODD: auditor.oddities}
        rows = {SELECTED: self._selected, DECIDED: sorted(review.of)}
        is_working = auditor.is_working_on(*_PARTS)
        done = sum(each is not None for each in found.values())
        has_begun = is_working or done or any(rows.values()) or review.can_undo
        self._stack.setCurrentWidget(self._content if has_begun else self.empty)
        self.finish.setVisible(not is_working and done < len(found))
        self.finish.setText("Finish the audit" if done else "Audit the data")
        for kind, each in self.kinds.buttons.items():
            source = found[kind] if kind in found else rows[kind]
            each.setText(f"{kind} ({len(source):,})" if source is not None else kind)
            each.setVisible(kind in found or bool(source))
        if self.kinds.buttons[self.kinds.value].isHidden():
            self.kinds.set_value(TWINS)
        if not (self._is_kind_chosen or is_working or found.get(self.kinds.value)):
            self.kinds.set_value(next(filter(found.get, found), TWINS))
        kind, dataset = self.kinds.value, review.dataset
        if kind in rows:
            self.sentence.setText(
                "Selected on the Map." if kind == SELECTED else "These apply to every new run."
            )
            self._list((dataset, kind, rows[kind]), lambda: items.plain_items(dataset, rows[kind]))
        elif (findings := found[kind]) is not None:
            self.sentence.setText(" ".join(findings.sentences))
            self._list(findings, partial(_ITEMS[kind], findings))
        else:
            self.sentence.setText("Looking…" if is_working else "This has not been looked for.")
            self._list(None, list)
        self._show_current()

    def _list(self, source: object, make: Callable[[], list[Item]]) -> None:
        if source == self._source:
            return
        self._source, self.items = source, make()
        is_pairs = self.kinds.value == TWINS
        self.grid.set_cells(
            72, [item.caption[:18] for item in self.items[:200]], across=1 + is_pairs
        )
        dataset = self._auditor.review.dataset
        self.grid.show_images(
            len(self.items),
            lambda place: items.picture(dataset, self.items[place], self._decisions(dataset)),
            partial(self._caption, dataset),
            lambda place: image_name(dataset, self.items[place].row),
        )
        self.grid.set_current(self.grid.current or 0 if self.items else None)

    def _decisions(self, dataset: object) -> dict[int, Any]:
        """None while the grid still shows a dataset that has just been replaced."""
        return self._auditor.review.of if dataset is self._auditor.dataset else {}

    def _caption(self, dataset: object, place: int) -> str:
        item = self.items[place]
        words = items.decision_words(self._decisions(dataset).get(item.row))
        return f"✓ {words}" if words else item.caption

    def _show_current(self) -> None:
        place = self.grid.current
        selected = len(self.items) if self.kinds.value == SELECTED else 0
        item = None if place is None else self.items[place]
        self.decider.show_item(self._auditor.review, item, selected)
        self.grid.viewport().update()

    def _on_kind_chosen(self) -> None:
        self._is_kind_chosen = True
        self.decider.to_all.setChecked(False)
        self.grid.set_current(0 if self.grid.count else None)
        self.refresh()
        self.grid.setFocus()

    def _decide(self, action: Action, label: str) -> None:
        place = self.grid.current
        assert place is not None
        is_for_all = self.decider.to_all.isChecked() and self.kinds.value == SELECTED
        rows = self._selected if is_for_all else [self.items[place].row]
        if self._auditor.decide(rows, action, label):
            self.grid.set_current(min(place + 1, len(self.items) - 1))
            self.refresh()
            self.grid.setFocus()

    def _swap(self) -> None:
        place, dataset = self.grid.current, self._auditor.review.dataset
        assert place is not None
        item = self.items[place]
        assert item.twin is not None
        self.items[place] = replace(
            item,
            row=item.twin,
            twin=item.row,
            caption=" | ".join(reversed(item.caption.split(" | "))),
            suggested=item.suggested and items.class_of(dataset, item.row),
        )
        self._show_current()

    def _undo(self) -> None:
        rows = set(self._auditor.undo())
        places = (place for place, item in enumerate(self.items) if item.row in rows)
        self.grid.set_current(next(places, self.grid.current))
        self.refresh()

    def _bind(self, keys: str, action: Callable[[], object]) -> None:
        shortcut = QShortcut(QKeySequence(keys), self._content, action)
        shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)


def _press(pressed: QPushButton) -> None:
    if pressed.isVisible():
        pressed.click()
