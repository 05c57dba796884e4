"""Past runs: open, rename, resume, extend or delete one."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu

from robustlab.analysis.wording import counted
from robustlab.models.recipe import Recipe
from robustlab.study import ListedRun, Run, open_run

from ... import dialogs
from ...launching import add_model_file
from ...opening import open_study, show_folder
from ...state import AppState
from ...widgets.controls import button, menu_button
from ...widgets.frames import Card, Page
from ...widgets.layout import STRETCH, add, row
from ...widgets.text import ElidedLabel, Label, literal
from ...widgets.text_table import TextTable
from .tests import offer_suites


class RunsTab(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(margin=0)
        self._state, self._runs = state, state.runs
        self._listed: tuple[ListedRun, ...] = ()
        self._followed: Path | None = None
        self.run: Run | None = None
        """The selected run, once it has been read."""
        self.list = TextTable("Past runs", ("Run", "Models", "Made"), wide=(0,))
        self.open = button("Open", self._open, role="primary")
        self.resume = button("Resume", self._extend, tip="Train and test what is still missing.")
        self.extend = menu_button("Extend", self._fill_extensions)
        self.rename = button("Rename…", self._rename)
        self.delete = button("Delete…", self._delete)
        self.more = menu_button("More", self._fill_more)
        self.name, self.about = ElidedLabel(role="heading"), Label(role="muted", wrap=True)
        actions = row(self.open, self.resume, self.extend, STRETCH)
        add(actions, self.rename, self.delete, self.more)
        add(self.body, Card("", self.list), Card("", self.name, self.about, actions), grow=(1, 0))
        self.list.currentItemChanged.connect(self._on_selected)
        self.list.itemActivated.connect(self._open)
        state.runs.list_changed.connect(self.invalidate)
        state.runs.changed.connect(self.invalidate)
        for worker in (state.keras, state.files):
            worker.jobs_changed.connect(self._show_selected)

    @property
    def _selected(self) -> ListedRun | None:
        place = self.list.place
        return self._listed[place] if place is not None else None

    def refresh(self) -> None:
        # The selection stays where the user put it, until another run becomes the current one.
        current = self._runs.current
        is_same = current is None or current.folder == self._followed
        before = (self._selected if is_same else None) or current
        self._followed = current.folder if current else None
        self.list.show_rows([])
        self._listed = self._runs.listed
        self.list.show_rows(map(_cells, self._listed))
        folders = [run.folder for run in self._listed]
        self.list.set_place(
            folders.index(before.folder) if before and before.folder in folders else 0
        )

    def _on_selected(self) -> None:
        self._state.previews.cancel(self)
        self._accept(None)
        if (listed := self._selected) and listed.manifest:
            self._state.previews.submit(
                lambda _: open_run(listed.folder),
                self._accept,
                key=self,
                on_error=lambda error: self.about.setText(str(error)),
            )

    def _accept(self, run: Run | None) -> None:
        self.run = run
        self._show_selected()

    def _show_selected(self) -> None:
        listed, run = self._selected, self.run
        is_free = listed is not None and not self._state.trainer.is_writing(listed.folder)
        is_own = is_free and listed is not None and not listed.is_example
        self.name.setText(_cells(listed)[0] if listed else "")
        if run or (listed and listed.problem):
            self.about.setText(_describe(run) if run else listed.problem if listed else "")
        for action in (self.open, self.extend, self.more):
            action.setEnabled(run is not None)
        self.resume.setVisible(run is not None and not run.is_complete and is_free)
        self.rename.setEnabled(is_own and run is not None)
        self.delete.setEnabled(is_own)

    def _open(self) -> None:
        if listed := self._selected:
            self._runs.open(listed.folder, partial(self._state.go_to, "compare"))

    def _extend(self, models: Iterable[Recipe] = (), tests: Iterable[str] = ()) -> None:
        if self.run:
            self._runs.show(self.run)
            self._state.extend(models=models, tests=tests)

    def _rename(self) -> None:
        run = self.run
        if run and (title := dialogs.ask_text(self, "Rename the run", "Name", run.title)):
            self._runs.rename(run.folder, title)

    def _delete(self) -> None:
        listed = self._selected
        if listed and dialogs.confirm(
            self,
            "Delete the run",
            f"Move “{_cells(listed)[0]}” and its models to the trash? Your images are not touched.",
            "Move to trash",
        ):
            self._runs.delete(listed.folder)

    def _fill_extensions(self, menu: QMenu) -> None:
        if (run := self.run) is None:
            return
        models, names = menu.addMenu("Train another model"), [r.name for r in run.study.models]
        for recipe in self._state.draft.recipes.values():
            if recipe.name not in names:
                models.addAction(literal(recipe.name), partial(self._extend, [recipe]))
        tests = menu.addMenu("Test under more conditions")
        offer_suites(tests, run.study.tests, lambda name: self._extend(tests=[name]))
        tests.addAction("Another condition…", self._ask_for_test)
        menu.addAction("Add a model file…", partial(add_model_file, self, self._state, run))

    def _ask_for_test(self) -> None:
        label = "Condition, such as fog@3 or rotate=45+gaussian-noise=50"
        if text := dialogs.ask_text(self, "Test under another condition", label, ""):
            self._extend(tests=[text])

    def _fill_more(self, menu: QMenu) -> None:
        if run := self.run:
            menu.addAction("Show its folder", partial(show_folder, run.folder))
            reuse = partial(open_study, self, self._state, run.study)
            menu.addAction("Use its data and settings for the next study", reuse)


def _cells(listed: ListedRun) -> tuple[str, str, str]:
    manifest = listed.manifest
    if manifest is None:
        return listed.folder.name, "", "Cannot be read"
    made = "Example" if listed.is_example else f"{manifest.created:%d %b %Y, %H:%M}"
    return manifest.title, str(len(manifest.study.models)), made


def _describe(run: Run) -> str:
    study = run.study
    names = ", ".join(recipe.name for recipe in study.models[:8])
    names += " and more" * (len(study.models) > 8)
    seconds = sum(model.record.seconds for model in run.models)
    sentences = [
        f"{names}; tested on {counted(len(run.test), 'image')} of {run.dataset.name} "
        f"under {counted(len(study.tests), 'condition')}.",
        f"Training took {seconds:,.0f} s at {study.training.effort} effort.",
    ]
    if not run.is_complete:
        planned = len(study.models) * study.repeats
        sentences.append(f"Unfinished: {len(run.models)} of {planned} models are saved.")
    return " ".join([*sentences, *run.problems[:1]])
