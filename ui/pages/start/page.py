"""The Start page: three ways in, what the four models are, and the recent runs."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QGridLayout

from robustlab.analysis.wording import counted
from robustlab.study import example_folder
from robustlab.study.definition import FOUR_MODELS
from robustlab.study.recipes import built_in_recipes

from ...opening import choose_folder, open_sheet
from ...state import AppState
from ...theme import CARD_GAP, GAP
from ...widgets.controls import button
from ...widgets.frames import Card, Glyph, Page, PageHeader
from ...widgets.layout import STRETCH, clear, column, row, scrolled
from ...widgets.text import ElidedLabel, Label, elided

_MOST_RUNS = 6


class Door(Card):
    def __init__(
        self, glyph: str, title: str, text: str, action: str, on_click: Callable[[], object]
    ) -> None:
        self.button = button(action, on_click, role="primary")
        heading = row(Glyph(glyph, 28, "accent"), Label(title, "figure"), STRETCH)
        super().__init__(
            "", heading, Label(text, "muted", wrap=True), STRETCH, row(self.button, STRETCH)
        )
        _roomy(self)


class StartPage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self.test = Door(
            "inspect",
            "Test my model",
            "Drop a model and a folder of labelled images here, and see where it breaks. "
            "Nothing is trained.",
            "Choose a model…",
            lambda: open_sheet(self, state),
        )
        self.train = Door(
            "train",
            "Train on my images",
            "Open a folder with one subfolder for each class. RobustLab trains several models "
            "and says which to use.",
            "Open a folder…",
            partial(choose_folder, self, state),
        )
        self.example = Door(
            "compare",
            "See an example",
            "Four models, already trained on handwritten digits and tested under noise, "
            "rotation, blur and more.",
            "Open the example",
            partial(self._open, example_folder()),
        )
        self._runs = column(gap=GAP // 2)
        self.recent = _roomy(Card("Recent runs", self._runs, STRETCH))
        doors = row(self.test, self.train, self.example, gap=CARD_GAP, grow=(1, 1, 1))
        below = row(_four_models(), self.recent, gap=CARD_GAP, grow=(1, 1))
        question = "What breaks your image classifier, how badly, and what fixes it?"
        self.body.addWidget(PageHeader("Start", question))
        self.body.addWidget(scrolled(column(doors, below, gap=CARD_GAP, grow=below)), 1)
        state.runs.list_changed.connect(self.invalidate)

    def refresh(self) -> None:
        clear(self._runs)
        runs = [(run, run.manifest) for run in self._state.runs.listed if run.manifest]
        for run, manifest in runs[:_MOST_RUNS]:
            title = elided(manifest.title, self.font(), 36 * GAP)
            when = "example" if run.is_example else f"{manifest.created:%d %b %H:%M}"
            facts = ElidedLabel(f"{counted(len(manifest.study.models), 'model')} · {when}", "muted")
            link = button(title, partial(self._open, run.folder), role="flat")
            self._runs.addLayout(row(link, facts, grow=facts))

    def _open(self, folder: Path) -> None:
        self._state.runs.open(folder, partial(self._state.go_to, "compare"))


def _roomy(card: Card) -> Card:
    card.body.setContentsMargins(*[3 * GAP] * 4)
    card.body.setSpacing(2 * GAP)
    return card


def _four_models() -> Card:
    grid = QGridLayout()
    grid.setSpacing(2 * GAP)
    grid.setColumnStretch(1, 1)
    for place, name in enumerate(FOUR_MODELS):
        grid.addWidget(Label(name, "heading"), place, 0)
        grid.addWidget(Label(built_in_recipes()[name].description, wrap=True), place, 1)
    opening = "One network, trained in four ways, to find out which way stands up best."
    closing = (
        "Each is tested on clean images, which are your test images unchanged, and on corrupted "
        "copies of them. The “clean” model is the baseline: the others have to beat it."
    )
    parts = (Label(opening, "muted", wrap=True), grid, Label(closing, "muted", wrap=True), STRETCH)
    return _roomy(Card("The four models", *parts))
