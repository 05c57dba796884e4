"""The study being put together, and its dataset."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Signal

from robustlab.data import DataRequest, Dataset, Summary, needs_download, open_dataset, summarise
from robustlab.progress import Progress
from robustlab.study import Study, load_study
from robustlab.study.study_file import DEFAULT_PRESET

from ..worker import Job, Worker


class Draft(QObject):
    study_changed = Signal()
    data_changed = Signal()
    """Also sent when loading starts and ends."""

    def __init__(self, files: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self._files = files
        self._loading: Job | None = None
        self.study = load_study(DEFAULT_PRESET)
        self.dataset: Dataset | None = None
        self.summary: Summary | None = None

    @property
    def is_loading(self) -> bool:
        return self._loading is not None and self._loading.outcome is None

    def edit(self, **fields: Any) -> None:
        """As `Study.changed`, for everything but the data."""
        self.study = self.study.changed(**fields)
        self.study_changed.emit()

    def ensure_data(self) -> None:
        """Open the study's data, if none has been asked for yet."""
        if self._loading is None and not needs_download(self.study.data):
            self.open_data(self.study.data)

    def open_data(self, request: DataRequest, then: Callable[[], object] | None = None) -> None:
        """Downloads if it must. If it fails, the data that was open stays."""

        def work(progress: Progress) -> tuple[Dataset, Summary]:
            dataset = open_dataset(request, progress)
            dataset.fingerprint  # noqa: B018 (cached now, so that the GUI thread never waits)
            return dataset, summarise(dataset)

        def accept(opened: tuple[Dataset, Summary]) -> None:
            self.dataset, self.summary = opened
            self.edit(data=request)
            if then:
                then()

        self._loading = self._files.submit(
            work, accept, title="Opening data", key=self, on_end=self.data_changed.emit
        )
        self.data_changed.emit()
