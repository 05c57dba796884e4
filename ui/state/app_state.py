"""The one object that every page is given."""

from functools import partial
from typing import Literal

from PySide6.QtCore import QObject, Signal

from robustlab.data import needs_download
from robustlab.errors import RobustLabError
from robustlab.report.charts import Selection
from robustlab.study import Run
from robustlab.study.preloading import import_shared_libraries

from ..worker import Worker
from .auditor import Auditor
from .comparison import Comparison
from .draft import Draft
from .messages import Message, Messages
from .run_data import RunData, Unavailable, whereabouts
from .runs import Runs
from .searcher import Searcher
from .trainer import Trainer

PageName = Literal["start", "data", "corrupt", "train", "inspect", "compare", "try", "report"]


class AppState(QObject):
    page_requested = Signal(str)
    focus_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.files = Worker("files", self)
        """Loading and export, and so all of matplotlib."""
        libraries = partial(self.files.run_unseen, import_shared_libraries)
        self.keras = Worker("keras", self, prerequisite=libraries)
        """All Keras work, its import included."""
        self.previews = Worker("previews", self)
        """Short work whose result is awaited on screen."""
        self.video = Worker("video", self)
        """Reading a camera or a video file, for as long as it plays."""
        self.workers = (self.keras, self.files, self.previews, self.video)
        self.messages = Messages(self)
        self.draft = Draft(self.files, self)
        self.runs = Runs(self.previews, self.messages, self)
        self.run_data = RunData(self.runs, self.draft, self.files, self.previews, self)
        self.trainer = Trainer(
            self.runs, self.run_data, self.keras, self.files, self.messages, self
        )
        self.searcher = Searcher(self.draft, self.keras, self)
        self.auditor = Auditor(self.draft, self.files, self.keras, self.messages, self)
        self.comparison = Comparison(self)
        self.extend = self.trainer.extend
        self.focus: Selection | None = None
        """What Inspect was last asked to show."""
        for worker in self.workers:
            worker.failed.connect(self._on_failed)
        self.runs.switched.connect(self._forget_focus)

    @property
    def is_idle(self) -> bool:
        return not any(worker.jobs for worker in self.workers)

    @property
    def run_on_open_data(self) -> Run | None:
        """The current run, if it was made from the draft's dataset."""
        run, dataset = self.runs.current, self.draft.dataset
        return run if run and dataset and run.dataset.fingerprint == dataset.fingerprint else None

    def go_to(self, page: PageName) -> None:
        self.page_requested.emit(page)

    def inspect(self, focus: Selection) -> None:
        """Go to Inspect, which exists by the time `focus_changed` is sent."""
        self.go_to("inspect")
        self.focus = focus
        self.focus_changed.emit()

    def review(self, run: Run) -> None:
        """Open the run's data, if it is not open yet, and audit it."""
        self.go_to("data")
        if self.draft.dataset and self.draft.dataset.fingerprint == run.dataset.fingerprint:
            self.auditor.bring_up()
        elif needs_download(request := whereabouts(run)):
            self.messages.warning("The run's images are not here. Download them on this page.")
        else:
            self.draft.open_data(request, self.auditor.bring_up)

    def stop(self) -> None:
        """Cancel all work and wait for it. Finished models are already saved."""
        for worker in self.workers:
            worker.cancel_all()
        # Keras comes last, so that the end of its job queues nothing new on the others.
        for worker in reversed(self.workers):
            worker.stop()

    def _on_failed(self, error: RobustLabError) -> None:
        # Inspect is where a run's images can be downloaded or located.
        remedy = "Get the images" if isinstance(error, Unavailable) else ""
        inspect = partial(self.go_to, "inspect") if remedy else None
        self.messages.posted.emit(Message(str(error), "error", remedy, inspect))

    def _forget_focus(self) -> None:
        self.focus = None
