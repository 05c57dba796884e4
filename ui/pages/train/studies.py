"""A card for each ready-made study."""

from collections.abc import Callable
from functools import partial

from robustlab.analysis.wording import counted
from robustlab.data import NAMED_DATASETS, needs_download
from robustlab.study import Study, load_study, presets

from ...launching import train_draft
from ...opening import open_study
from ...state import AppState
from ...theme import GAP
from ...widgets.controls import button
from ...widgets.frames import Card, Page
from ...widgets.layout import STRETCH, add, column, row, scrolled
from ...widgets.text import Label, tooltip


class StudiesTab(Page):
    def __init__(self, state: AppState, on_loaded: Callable[[], object]) -> None:
        """`on_loaded` is called when a study has become the draft, to be edited."""
        super().__init__(margin=0)
        studies = {name: load_study(file) for name, file in presets().items()}
        self.cards = {name: StudyCard(state, study, on_loaded) for name, study in studies.items()}
        self.body.addWidget(scrolled(column(*self.cards.values(), STRETCH)))
        state.draft.data_changed.connect(self.invalidate)

    def refresh(self) -> None:
        for card in self.cards.values():
            card.refresh()


class StudyCard(Card):
    def __init__(self, state: AppState, study: Study, on_loaded: Callable[[], object]) -> None:
        super().__init__(study.about.title or study.name)
        self._state, self._study, self._on_loaded = state, study, on_loaded
        self.setToolTip(tooltip(study.about.credit))
        size = f"{counted(len(study.models), 'model')}, {counted(len(study.tests), 'condition')}"
        self.header.addWidget(Label(size, "caption"))
        self._own_name = " + ".join(
            NAMED_DATASETS[path].title if path in NAMED_DATASETS else path
            for path in study.data.paths
        )
        self.on_own_data = button("", partial(self._start, on_open_data=False))
        self.on_open_data = button("Run on the open data", partial(self._start, on_open_data=True))
        summary = Label(study.about.summary, "muted", wrap=True)
        self.edit = button(
            "Edit first", self._edit, role="flat", tip="Load it on the open data, without training."
        )
        add(self.body, summary, row(self.on_own_data, self.on_open_data, STRETCH, self.edit))
        self.body.setSpacing(GAP * 3 // 4)

    def refresh(self) -> None:
        draft = self._state.draft
        asks = "…" if needs_download(self._study.data) else ""
        self.on_own_data.setText(f"Run on {self._own_name}{asks}")
        is_other = draft.dataset is not None and draft.study.data.paths != self._study.data.paths
        self.on_open_data.setVisible(is_other)

    def _start(self, *, on_open_data: bool) -> None:
        self._open(partial(train_draft, self, self._state), on_open_data=on_open_data)

    def _edit(self) -> None:
        self._open(self._on_loaded, on_open_data=self._state.draft.dataset is not None)

    def _open(self, then: Callable[[], object], *, on_open_data: bool) -> None:
        draft = self._state.draft.study
        study = self._study.changed(training={"effort": draft.training.effort})
        if on_open_data and draft.data.paths != study.data.paths:
            study = study.changed(data=draft.data)
        elif draft.data.paths == study.data.paths:
            study = study.changed(data=draft.data.model_dump(include={"decisions", "decided"}))
        open_study(self, self._state, study, then)
