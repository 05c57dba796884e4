"""What was understood of the data, and the choices that change it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QMenu, QWidget

from robustlab.analysis.wording import counted
from robustlab.data import NAMED_DATASETS, DataRequest, Summary, absolute
from robustlab.data.images.spec import Size
from robustlab.report.charts.previews import class_balance

from ... import dialogs
from ...charts.view import ChartView
from ...state import AppState
from ...theme import CARD_GAP, GAP
from ...widgets.controls import Choice, menu_button
from ...widgets.frames import Card, Glyph
from ...widgets.layout import STRETCH, clear, column, row, scrolled
from ...widgets.text import ElidedLabel, Label, literal, tooltip
from .named import availability

_SIDES = (16, 28, 32, 48, 64, 96, 128, 160, 224)


class SummaryPanel(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._summary: Summary | None = None
        self.name = ElidedLabel(role="figure")
        self.headline = ElidedLabel(role="muted")
        self.combine = menu_button(
            "Combine with",
            self._fill_combine_menu,
            tip="Add another dataset. Classes are matched by name; each set gets its own score.",
        )
        self._splits = row()
        self.sizes = Choice[Size | None]("Working size", letters=8)
        self.sizes.setToolTip(tooltip("Images are brought to this size. Larger is slower."))
        self.colours = Choice[str]("Colour", letters=8)
        self.kinds = Choice[str]("Kind of image", letters=8)
        self.kinds.setToolTip(
            tooltip(
                "Drawings, such as digits, are marks on a plain ground: new images are redrawn to "
                "match them. Photos never are."
            )
        )
        self.kinds.chosen.connect(lambda kind: self._reopen(kind=kind))
        self.groups = Choice[str | None]("Keep together", letters=8)
        self.groups.setToolTip(
            tooltip(
                "What stays on one side of a drawn split: near-copies, and the images of a person "
                "or clip that a table's group column or a pattern in the file names gives."
            )
        )
        self.groups.chosen.connect(self._choose_groups)
        self.sizes.chosen.connect(lambda size: self._reopen(size=size))
        self.colours.chosen.connect(lambda colour: self._reopen(colour=colour))
        self.remarks = column(gap=GAP // 2)
        self.balance = ChartView()
        self.balance.setMinimumHeight(24 * GAP)
        names = column(self.name, self.headline, gap=2)
        sizes, colours, kinds, groups = (
            column(Label(choice.accessibleName(), "caption"), choice, gap=2)
            for choice in (self.sizes, self.colours, self.kinds, self.groups)
        )
        choices = column(row(sizes, colours, grow=(1, 1)), row(kinds, groups, grow=(1, 1)))
        facts = Card("", row(names, self.combine, grow=names), self._splits, choices, self.remarks)
        facts.body.setSpacing(GAP * 5 // 4)
        chart = Card("", self.balance)
        self.setLayout(column(scrolled(column(facts, chart, gap=CARD_GAP, grow=chart))))
        self.setFixedWidth(47 * GAP)

    @property
    def _request(self) -> DataRequest:
        return self._state.draft.study.data

    def show_summary(self, summary: Summary) -> None:
        self._show_choices(summary)
        if summary is self._summary:
            return
        self._summary = summary
        self.name.setText(summary.name)
        classes = counted(len(summary.classes), "class", "classes")
        self.headline.setText(f"{counted(summary.total, 'image')} in {classes}")
        clear(self._splits)
        for split, count in summary.split_totals.items():
            figure = column(Label(f"{count:,}", "figure"), Label(str(split), "caption"), gap=0)
            self._splits.addLayout(figure, 1)
        clear(self.remarks)
        for sentence in summary.warnings:
            mark = column(Glyph("warning", 15, "warning"), STRETCH)
            words = Label(sentence, wrap=True)
            self.remarks.addLayout(row(mark, words, grow=words))
        for sentence in summary.notes:
            self.remarks.addWidget(Label(sentence, "caption", wrap=True))
        chart = class_balance(summary.classes, {"": summary.class_totals})
        self.balance.set_chart(replace(chart, note=summary.balance))

    def _show_choices(self, summary: Summary) -> None:
        size, colour = self._request.size, self._request.colour
        sizes = sorted({(side, side) for side in _SIDES} | ({size} if size else set()))
        self.sizes.set_options(
            [
                ("Automatic" if size else f"{summary.size} (automatic)", None),
                *((f"{width}×{height}", (height, width)) for height, width in sizes),
            ]
        )
        self.sizes.set_value(size)
        found = f"{summary.colour_mode.capitalize()} (automatic)"
        automatic = (found if colour == "auto" else "Automatic", "auto")
        self.colours.set_options([automatic, ("Grey", "grey"), ("Colour", "colour")])
        self.colours.set_value(colour)
        kinds, kind = {"photo": "Photos", "drawing": "Drawings"}, self._request.kind
        found = f"{kinds[summary.kind]} (automatic)" if summary.kind else "Automatic"
        automatic = (found if kind == "auto" else "Automatic", "auto")
        self.kinds.set_options([automatic, *((text, value) for value, text in kinds.items())])
        self.kinds.set_value(kind)
        groups = self._request.groups
        named = {"auto": "Copies and groups", "none": "Identical images"}
        options = [
            (text, value) for value, text in (named | {groups: named.get(groups, groups)}).items()
        ]
        self.groups.set_options([*options, ("By file name…", None)])
        self.groups.set_value(groups)

    def _choose_groups(self, groups: str | None) -> None:
        self.groups.set_value(self._request.groups)
        question = "A regular expression whose brackets capture the group in a file's path:"
        groups = groups or dialogs.ask_text(self, "Keep together", question, r"([^/_]+)_[^/]*$")
        if groups:
            with self._state.messages.reporting():
                self._reopen(groups=groups)

    def _reopen(self, **changes: Any) -> None:
        self._state.messages.clear()
        self._state.draft.open_data(absolute(self._state.draft.study.changed(data=changes).data))

    def _fill_combine_menu(self, menu: QMenu) -> None:
        paths = self._request.paths
        menu.addAction("A folder…", partial(self._combine_with, dialogs.open_folder))
        menu.addAction("A file…", partial(self._combine_with, dialogs.open_file))
        menu.addSeparator()
        for name, dataset in NAMED_DATASETS.items():
            if name not in paths:
                text = f"{dataset.title} ({availability(dataset).lower()})"
                menu.addAction(text, partial(self._reopen, paths=(*paths, name)))
        if len(paths) > 1:
            menu.addSeparator()
            for path in paths:
                others = tuple(other for other in paths if other != path)
                text = literal(f"Leave out {Path(path).name}")
                menu.addAction(text, partial(self._reopen, paths=others))

    def _combine_with(self, ask: Callable[[QWidget, str], Path | None]) -> None:
        if path := ask(self, "Combine with other data"):
            self._reopen(paths=(*self._request.paths, str(path)))
