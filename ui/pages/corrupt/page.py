"""The Corrupt page: build a condition, watch what it does, then test or train on it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QLineEdit, QMenu

from robustlab.analysis.wording import counted
from robustlab.corruptions import CLEAN, READY_MADE, SEVERITIES, Condition
from robustlab.corruptions.attack import NEEDS_A_MODEL
from robustlab.corruptions.condition import LONGEST_NAME
from robustlab.data import Dataset
from robustlab.data.dataset import LEFT_OUT
from robustlab.errors import RobustLabError
from robustlab.files import file_name
from robustlab.models.recipe import Recipe
from robustlab.progress import Progress
from robustlab.study import save_corrupted

from ... import dialogs
from ...opening import show_folder
from ...samples import samples, showpiece
from ...state import AppState
from ...theme import CARD_GAP, GAP
from ...widgets.controls import Segments, button, icon_button, menu_button
from ...widgets.frames import Card, EmptyState, Page, PageHeader
from ...widgets.layout import STRETCH, add, column, panel, row, scrolled, stacked
from ...widgets.pictures import PictureRow, PictureRows
from ...widgets.text import ElidedLabel, Label, tooltip
from .chain import ChainEditor
from .gallery import Gallery, SeverityStrip
from .pca import PcaPanel
from .preview import Preview, preview
from .recipe import RecipeDialog

_MOST_COLUMNS = 32


class CorruptPage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._dataset: Dataset | None = None
        self._loaded = CLEAN
        self._draw = self._showpiece = 0
        self.shown = np.arange(0)
        """The dataset's indices of the images in the rows."""
        self.export = button(
            "Export a copy…", self._with_condition(self._export), tip="Save the corrupted dataset."
        )
        self.train = button("Train on it…", self._with_condition(self._ask_for_recipe))
        self.add_test = button(
            "Add as a test", self._with_condition(self._add_test), role="primary"
        )
        self.header = PageHeader("Corrupt", "", self.export, self.train, self.add_test)
        chain = self._build_chain()
        views = column(self._build_rows(), self._build_gallery(), gap=CARD_GAP, grow=(0, 1))
        self._content = panel(row(chain, views, gap=CARD_GAP, grow=views))
        self._empty = EmptyState(
            "Open some images to see them corrupted.",
            "Go to Data",
            partial(state.go_to, "data"),
            glyph="corrupt",
        )
        self._stack = stacked(self._empty, self._content)
        add(self.body, self.header, self._stack, grow=self._stack)
        self.chain.changed.connect(self._on_chain_changed)
        self.pca.changed.connect(self._preview)
        self.rows.resized.connect(self._preview)
        state.draft.data_changed.connect(self.invalidate)

    def _build_chain(self) -> Card:
        self.chain = ChainEditor(Condition.parse("rotate=15+gaussian-noise=60"))
        self.spelling = QLineEdit()
        self.spelling.setAccessibleName("The condition, spelt out")
        self.spelling.setToolTip(tooltip("As in study files and on the command line. Edit freely."))
        self.spelling.editingFinished.connect(self._read_spelling)
        self.name = QLineEdit(placeholderText="Name it (optional)", maxLength=LONGEST_NAME)
        self.name.setAccessibleName("The condition's name")
        self.name.setToolTip(tooltip("Results and reports show the name in place of the steps."))
        self.ready_made = menu_button("Ready-made", self._fill_ready_made)
        self.note = Label(role="caption", wrap=True)
        self._strip_title = ElidedLabel(role="muted")
        self.severities = SeverityStrip(self._state.previews)
        self.severities.chosen.connect(self.chain.replace_active)
        steps = scrolled(column(self.chain, STRETCH))
        parts = (self.name, self.spelling, steps, self.note, self._strip_title, self.severities)
        card = Card("Condition", *parts, grow=steps)
        card.header.addWidget(self.ready_made)
        self.chain.grown.connect(lambda: steps.ensureWidgetVisible(self.chain.add_button))
        card.setFixedWidth(39 * GAP)
        return card

    def _build_rows(self) -> Card:
        self.rows = PictureRows("Original, corrupted and denoised images", 3)
        self.shuffle = icon_button("shuffle", "Show other images", self._shuffle)
        self.shuffle.setParent(self.rows)
        return Card("", self.rows, grow=self.rows)

    def _build_gallery(self) -> Card:
        self.gallery = Gallery(self._state.previews)
        self.gallery.chosen.connect(self.chain.replace_active)
        self.severity = Segments("Severity", [(str(each), each) for each in SEVERITIES])
        self.severity.set_value(SEVERITIES[-1])
        self.severity.chosen.connect(self._show_gallery)
        self.pca = PcaPanel(self._state.files)
        self.pca.recipe_chosen.connect(self._add_recipe)
        self.view = Segments("Show", [("All corruptions", 0), ("PCA denoiser", 1)])
        self._gallery_controls = panel(row(Label("Severity", "muted"), self.severity))
        self._views = stacked(self.gallery, self.pca)
        self.view.chosen.connect(self._switch_view)
        top = row(self.view, STRETCH, self._gallery_controls)
        return Card("", top, self._views, grow=self._views)

    @property
    def condition(self) -> Condition:
        """Raises `RobustLabError` if the name cannot be used."""
        return Condition(self.chain.condition.steps, self.name.text())

    def show_condition(self, condition: Condition) -> None:
        if condition.attack:
            raise RobustLabError(NEEDS_A_MODEL)
        self._loaded = condition
        self.name.setText(condition.name)
        self.chain.set_condition(condition)

    def _fill_ready_made(self, menu: QMenu) -> None:
        offered = {Condition.parse(name): each.description for name, each in READY_MADE.items()}
        own = {each: each.chain for each in self._state.draft.study.tests if each.name}
        for condition, about in (offered | own | offered).items():
            # A single & would mark a shortcut.
            title = condition.name.replace("&", "&&")
            menu.addAction(title, partial(self.show_condition, condition)).setToolTip(
                tooltip(about)
            )

    def refresh(self) -> None:
        self._state.draft.ensure_data()
        dataset = self._state.draft.dataset
        self._stack.setCurrentWidget(self._content if dataset else self._empty)
        self._empty.setVisible(not dataset and not self._state.draft.is_loading)
        if dataset and dataset is not self._dataset:
            self._dataset = dataset
            self._pick_images(dataset)
            self.pca.fit(dataset)
            self.rows.set_columns(10 if max(dataset.shape[:2]) <= 32 else 7)
            self.header.subtitle.setText(f"Training images of {dataset.name}")
            self.chain.set_shape(dataset.spec.corrupted_shape)
            self._show_gallery()
        self._enable_actions()

    def _enable_actions(self) -> None:
        for action in (self.export, self.train, self.add_test):
            action.setEnabled(self._dataset is not None and bool(self.chain.editors))

    def _switch_view(self, place: int) -> None:
        self._views.setCurrentIndex(place)
        self._gallery_controls.setVisible(place == 0)

    def _pick_images(self, dataset: Dataset) -> None:
        self.shown = samples(dataset, _MOST_COLUMNS, self._draw)
        self._showpiece = showpiece(dataset, self._draw)

    def _shuffle(self) -> None:
        assert self._dataset
        self._draw += 1
        self._pick_images(self._dataset)
        self._on_chain_changed()
        self._show_gallery()

    def _show_gallery(self) -> None:
        assert self._dataset
        self.gallery.show_all(self._dataset, self._showpiece, self.severity.value)

    def _read_spelling(self) -> None:
        if self.spelling.isModified():
            self.spelling.setModified(False)
            with self._state.messages.reporting():
                typed = Condition.parse(self.spelling.text(), self._state.draft.study.tests)
                if typed.name or typed.attack:
                    self.show_condition(typed)
                else:
                    self.chain.set_condition(typed)
                self._state.messages.clear()

    def _on_chain_changed(self) -> None:
        self._preview()
        step = self.chain.active
        # Once changed, it is no longer what that name stands for.
        if (
            self._loaded.is_called(self.name.text())
            and self._loaded.steps != self.chain.condition.steps
        ):
            self.name.clear()
        self.spelling.setText(str(self.chain.condition))
        self.spelling.setCursorPosition(0)
        self._strip_title.setText(f"{step.corruption.title} at severities 1 to 5" if step else "")
        self.severities.setVisible(step is not None)
        self.severities.mark(step)
        self.gallery.mark(step)
        self._enable_actions()
        if self._dataset and step:
            self.severities.show_corruption(self._dataset, self._showpiece, step.corruption)

    def _preview(self) -> None:
        if (dataset := self._dataset) is None:
            return
        shown, condition, pca = self.shown[: self.rows.columns], self.chain.condition, self.pca.kept
        seed = self._state.draft.study.seed

        def accept(made: Preview) -> None:
            kept = counted(len(pca), "component") if pca else "fitting…"
            self.rows.show_rows(
                [
                    PictureRow("Original", "", made.originals),
                    PictureRow("Corrupted", "", made.corrupted),
                    PictureRow("PCA-denoised", kept, made.denoised),
                ],
                [dataset.classes[label] for label in dataset.labels[shown]],
            )
            self.note.setText(made.note)
            self.note.setVisible(bool(made.note))

        def work(_: Progress) -> Preview:
            return preview(dataset, shown, condition, seed, pca)

        self._state.previews.submit(work, accept, key=self, live=True)

    def _with_condition(self, act: Callable[[Condition], None]) -> Callable[[], None]:
        def run() -> None:
            with self._state.messages.reporting():
                act(self.condition)

        return run

    def _add_test(self, condition: Condition) -> None:
        state = self._state
        state.draft.extend(tests=[condition])
        run = state.run_on_open_data
        if run is None:
            text = f"The next study will test its models under {condition}."
            state.messages.info(text, "Go to Train", partial(state.go_to, "train"))
            return
        if condition not in run.study.tests:
            state.extend(tests=[condition])
        text = f"{condition} joins the tests of “{run.title}” and of the next study."
        state.messages.info(text, "Compare", partial(state.go_to, "compare"))

    def _ask_for_recipe(self, condition: Condition) -> None:
        assert self._dataset
        can_extend = self._state.run_on_open_data is not None
        dialog = RecipeDialog(
            self, condition, self._dataset.spec.corrupted_shape, can_extend=can_extend
        )
        dialog.chosen.connect(partial(self._train_on, condition))
        dialog.open()

    def _train_on(self, condition: Condition, recipe: Recipe, now: bool) -> None:
        with self._state.messages.reporting():
            self._state.draft.extend(tests=[condition])
            if now:
                self._state.extend(models=[recipe], tests=[condition])
            self._add_recipe(recipe)

    def _add_recipe(self, recipe: Recipe) -> None:
        self._state.draft.extend(models=[recipe])
        self._state.go_to("train")

    def _export(self, condition: Condition) -> None:
        dataset = self._dataset
        place = dialogs.open_folder(self, "Choose where to put the copy")
        if dataset is None or place is None:
            return
        folder = _unused(place / file_name(f"{dataset.name} {condition}"))
        seed = self._state.draft.study.seed

        def work(progress: Progress) -> None:
            save_corrupted(dataset, condition, seed, folder, progress)

        def announce(_: None) -> None:
            count = int(np.count_nonzero(dataset.splits != LEFT_OUT))
            text = f"Saved {counted(count, 'image')} in {folder}."
            self._state.messages.info(text, "Show", partial(show_folder, folder))

        self._state.files.submit(work, announce, title="Exporting a corrupted copy")


def _unused(folder: Path) -> Path:
    candidate, number = folder, 1
    while candidate.exists():
        number += 1
        candidate = folder.with_name(f"{folder.name} ({number})")
    return candidate
