"""What the result pages share: the runs and the subset being compared."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from robustlab.analysis import ALL, Results, same_test_images
from robustlab.corruptions import CLEAN, Condition
from robustlab.images import Image
from robustlab.papers.findings import study_findings
from robustlab.progress import Progress
from robustlab.report import write_results
from robustlab.report.charts import Selection
from robustlab.report.charts.highlights import is_weak
from robustlab.study import Run, open_run, recipe_against
from robustlab.study.runs.library import rank_run
from robustlab.study.runs.run import Manifest

if TYPE_CHECKING:
    from .app_state import AppState


class Comparison(QObject):
    changed = Signal()
    """`results` is a new object."""
    image_offered = Signal(object, object, object)
    """An image, its condition and its row, for the Try page, which exists by then."""

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.state = state
        self.results: Results | None = None
        self._subset = ALL
        self.others: list[Run] = []
        """Runs on the same test images, whose models join the current run's."""
        self._queued: set[Condition] = set()
        state.runs.switched.connect(self._forget)
        state.runs.changed.connect(self._rebuild)

    def set_subset(self, subset: str) -> None:
        self._subset = subset
        self._show(self.results)

    def add_run(self, folder: Path) -> None:
        self.state.previews.submit(lambda _: open_run(folder), self._admit)

    def remove_run(self, folder: Path) -> None:
        self.others = [run for run in self.others if run.folder != folder]
        self._rebuild()

    def rank_by(self, tests: Sequence[Condition]) -> None:
        """Make these the current run's tests that matter, or with none, all of them."""
        runs = self.state.runs
        if (current := runs.current) is None:
            return

        def store(_: Progress) -> Run:
            run = rank_run(current, tests)
            if not run.is_example:
                write_results(run)
            return run

        def show(run: Run) -> None:
            if runs.is_current(run.folder):
                runs.show(run)

        self.state.previews.submit(store, show)

    def joinable_runs(self) -> dict[Path, Manifest]:
        """The saved runs that may have been tested on the current run's images."""
        if (current := self.state.runs.current) is None:
            return {}
        return {
            listed.folder: manifest
            for listed in self.state.runs.listed
            if (manifest := listed.manifest)
            and listed.folder != current.folder
            and manifest.dataset.classes == current.dataset.classes
            and manifest.dataset.counts["test"] == current.dataset.counts["test"]
        }

    def is_weak(self, chosen: Selection) -> bool:
        results, model, condition = self.results, chosen.model, chosen.condition
        if not results or model is None or condition is None or model not in results.models:
            return False
        is_queued = self.state.trainer.is_busy and condition in self._queued
        return not is_queued and is_weak(results, model, condition)

    def train_against(self, condition: Condition) -> None:
        if not self.state.trainer.is_busy:
            self._queued.clear()
        self._queued.add(condition)
        recipe = recipe_against(condition)
        self.state.extend(models=[recipe])
        self.state.messages.info(f"“{recipe.name}” joins the comparison once it has trained.")

    def try_image(self, image: Image, condition: Condition = CLEAN, row: int | None = None) -> None:
        """`image` is uncorrupted. `row` is its place among the run's test images, if it is one."""
        self.state.go_to("try")
        self.image_offered.emit(image, condition, row)

    def _admit(self, run: Run) -> None:
        if self.results and run.folder not in [each.folder for each in self.results.runs]:
            with self.state.messages.reporting():
                Results([*self.results.runs, run])
                self.others.append(run)
                self._rebuild()

    def _rebuild(self) -> None:
        """The paired tests behind the verdict are worked out before any page asks for them."""
        run = self.state.runs.current
        self.others = [
            other
            for other in self.others
            if run and other.folder != run.folder and same_test_images(run, other)
        ]
        if run:
            results = self._on_subset(Results([run, *self.others]))
            previews = self.state.previews
            previews.submit(
                lambda _: study_findings(results), lambda _: self._show(results), key=self
            )

    def _on_subset(self, results: Results) -> Results:
        return results.within(self._subset if self._subset in results.subsets else ALL)

    def _show(self, results: Results | None) -> None:
        self.results = results and self._on_subset(results)
        self.changed.emit()

    def _forget(self) -> None:
        # At once, or the new run's images could be shown with the old run's predictions.
        self.state.previews.cancel(self)
        self._show(None)
