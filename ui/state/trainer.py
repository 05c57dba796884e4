"""Queues studies and additions to runs, and follows them as they train."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from robustlab import fixing
from robustlab.corruptions import Condition
from robustlab.data import Dataset
from robustlab.errors import RobustLabError
from robustlab.models.device import Device
from robustlab.models.recipe import Recipe
from robustlab.models.training.history import TrainingPoint
from robustlab.progress import Event, Notice, Progress
from robustlab.report import write_outputs, write_results
from robustlab.study import (
    ModelStarted,
    Run,
    ScoresSaved,
    Study,
    extend_run,
    is_run,
    new_run_folder,
    open_data_for,
    open_run,
    own_copy,
    read_manifest,
    run_study,
)
from robustlab.study.advice import backbone_download

from ..worker import Job, Worker
from .messages import Message, Messages
from .run_data import RunData, open_for_run, whereabouts
from .runs import Runs


@dataclass(frozen=True, slots=True)
class _Claimed(Event):
    """The job writes to `folder`, which is a copy if it was given an example."""

    folder: Path
    study: Study
    dataset: Dataset


class Trainer(QObject):
    curves_changed = Signal()
    device_changed = Signal()
    finished = Signal(object, object)
    """The `Run` of a job that went through to its end, and the recipes that the job brought."""

    def __init__(
        self,
        runs: Runs,
        run_data: RunData,
        keras: Worker,
        files: Worker,
        messages: Messages,
        parent: QObject,
    ) -> None:
        super().__init__(parent)
        self._runs, self._run_data, self._messages = runs, run_data, messages
        self._keras, self._files = keras, files
        self._copies: dict[Path, Path] = {}
        self._folders: dict[Job, Path | None] = {}
        self._model = ""
        self.device: Device | None = None
        self.study: Study | None = None
        """Of the job that is running, or ran last."""
        self.curves: dict[str, list[TrainingPoint]] = {}
        """That job's models so far, each in its latest repeat."""
        keras.reported.connect(self._on_reported)

    @property
    def is_busy(self) -> bool:
        return bool(self._folders)

    def is_writing(self, folder: Path) -> bool:
        return folder in (*self._folders.values(), *(job.key for job in self._files.jobs))

    def start(self, study: Study, dataset: Dataset) -> None:
        """Queue a new run, which becomes the current one with its first model."""

        def work(progress: Progress) -> Run:
            sized = open_data_for(study, progress, dataset)
            folder = new_run_folder(study.name)
            progress.emit(_Claimed(folder, study, sized))
            with _results_written(folder):
                return run_study(study, sized, folder, progress)

        self._submit(
            work, f"{study.about.title or study.name} on {dataset.name}", None, study.models
        )

    def extend(
        self,
        *,
        models: Iterable[Recipe] = (),
        tests: Iterable[Condition | str] = (),
        run: Run | None = None,
        may_sample: bool = False,
        may_download: bool = False,
    ) -> None:
        """Queue additions to `run`, by default the current one. With none, finish it."""
        target = run or self._runs.current
        if target is None:
            self._messages.error("There is no run to add this to. Train or open one first.")
            return
        recipes, conditions = tuple(models), tuple(tests)

        def change(own: Run, dataset: Dataset, progress: Progress) -> Run:
            return extend_run(
                own, dataset, progress, models=recipes, tests=conditions, may_sample=may_sample
            )

        names = [recipe.name for recipe in recipes] or [str(test) for test in conditions]
        what = ", ".join(names) if len(names) <= 3 else f"{names[0]} and {len(names) - 1} more"
        title = f"Add {what} to {target.title}" if names else f"Resume {target.title}"
        self._amend(target, change, title, recipes, conditions, may_download=may_download)

    def refine(self, run: Run) -> None:
        """Queue the images that the run's sampled tests left out."""

        def change(own: Run, dataset: Dataset, progress: Progress) -> Run:
            return extend_run(own, dataset, progress, tests=own.study.sampled)

        self._amend(run, change, f"Refine {run.title}")

    def add_fields(self, run: Run, paths: Sequence[Path]) -> None:
        def change(own: Run, dataset: Dataset, progress: Progress) -> Run:
            fields = fixing.prepare_fields(paths, own.study, dataset, own, progress)
            return fixing.add_fields(own, dataset, fields, progress)

        self._amend(run, change, f"Add {', '.join(path.name for path in paths)} to {run.title}")

    def fix(self, run: Run, request: fixing.FixRequest) -> None:
        def change(own: Run, dataset: Dataset, progress: Progress) -> Run:
            return fixing.fix_model(own, dataset, request, progress)

        self._amend(run, change, f"Fix {request.model}")

    def hand_over(self, run: Run, request: fixing.FixRequest, folder: Path) -> None:
        """Write the fix's recipe to `folder`, for a model that is trained elsewhere."""
        known, place = self._run_data.at_hand(run), whereabouts(run)

        def work(progress: Progress) -> str:
            dataset = known or open_for_run(place, progress, may_download=False)
            return fixing.hand_over_fix(run, dataset, request, folder, progress)[1]

        self._keras.submit(work, self._messages.info, title=f"A recipe for {request.model}")

    def _amend(
        self,
        target: Run,
        change: Callable[[Run, Dataset, Progress], Run],
        title: str,
        recipes: Sequence[Recipe] = (),
        conditions: Sequence[Condition | str] = (),
        *,
        may_download: bool = False,
    ) -> None:
        """Queue a change, which adds at least those recipes and conditions."""
        if not may_download and (question := backbone_download(target.study)):
            agree = partial(
                self._amend, target, change, title, recipes, conditions, may_download=True
            )
            self._messages.posted.emit(Message(question, "warning", "Download", agree))
            return
        known, request = self._run_data.at_hand(target), whereabouts(target)

        def work(progress: Progress) -> Run:
            target.study.extended(recipes, conditions)  # Refuses bad additions before any copy.
            dataset = known or open_for_run(request, progress, may_download=False)
            # Only this thread makes copies, so additions queued together share one.
            copy = self._copies.get(target.folder)
            own = open_run(copy) if copy else own_copy(target)
            self._copies[target.folder] = own.folder
            progress.emit(_Claimed(own.folder, own.study.extended(recipes, conditions), dataset))
            with _results_written(own.folder):
                return change(own, dataset, progress)

        self._submit(work, title, target.folder, recipes)

    def _submit(
        self,
        work: Callable[[Progress], Run],
        title: str,
        origin: Path | None,
        recipes: Sequence[Recipe],
    ) -> None:
        claim: _Claimed | None = None
        is_new = origin is None

        def follow(event: Event) -> None:
            nonlocal claim, is_new
            if isinstance(event, _Claimed):
                claim = event
                self._begin(job, event, origin)
            elif isinstance(event, ModelStarted) and claim:
                # A fix settles its recipe on the way, and its curve needs a place in the study.
                with suppress(RobustLabError):
                    self.study = read_manifest(claim.folder).study
            elif isinstance(event, ScoresSaved):
                if is_new:
                    self._runs.open(event.folder)
                is_new = False
                self._runs.reread(event.folder)

        def end() -> None:
            del self._folders[job]
            if not self._folders:
                self._copies.clear()
            if claim:
                self._finish(claim)

        job = self._keras.submit(
            work,
            lambda run: self.finished.emit(run, recipes),
            title=title,
            on_event=follow,
            on_end=end,
        )
        self._folders[job] = origin

    def _begin(self, job: Job, claim: _Claimed, origin: Path | None) -> None:
        self._folders[job] = claim.folder
        self.study, self.curves = claim.study, {}
        self.curves_changed.emit()
        if origin and origin != claim.folder and self._runs.is_current(origin):
            self._runs.open(claim.folder)

    def _finish(self, claim: _Claimed) -> None:
        def draw(progress: Progress) -> None:
            if (run := open_run(claim.folder)).models:
                write_outputs(run, claim.dataset, progress)

        if is_run(claim.folder):
            self._runs.reread(claim.folder)
            self._files.submit(draw, title="Drawing figures", key=claim.folder)
        else:
            with suppress(OSError):
                claim.folder.rmdir()

    def _on_reported(self, _: Job, event: Event) -> None:
        if isinstance(event, Device):
            self.device = event
            self.device_changed.emit()
        elif isinstance(event, Notice):
            self._messages.info(event.text)
        elif isinstance(event, ModelStarted):
            self._model = event.name
            self.curves.pop(event.name, None)
        elif isinstance(event, TrainingPoint) and self.is_busy:
            # A training that ran out of memory starts again.
            earlier = [p for p in self.curves.get(self._model, []) if p.epoch < event.epoch]
            self.curves[self._model] = [*earlier, event]
            self.curves_changed.emit()


@contextmanager
def _results_written(folder: Path) -> Iterator[None]:
    """However the work ends. If the window is closing, no later job would do it."""
    try:
        yield
    finally:
        with suppress(RobustLabError):
            if (run := open_run(folder)).models:
                write_results(run)
