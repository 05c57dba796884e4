"""The images behind the current run. Scores never need them, so they load only on request."""

from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Signal

from robustlab.data import NAMED_DATASETS, DataRequest, Dataset, needs_download, open_dataset
from robustlab.data.named import NamedDataset, is_name
from robustlab.errors import RobustLabError
from robustlab.images import Photos
from robustlab.progress import Progress
from robustlab.study import Run, relocate_data

from ..preferences import Preferences
from ..worker import Job, Outcome, Worker
from .draft import Draft
from .runs import Runs


class DataStatus(Enum):
    IDLE = auto()
    """Not asked for yet."""
    LOADING = auto()
    READY = auto()
    NEEDS_DOWNLOAD = auto()
    MOVED = auto()
    CHANGED = auto()
    CANCELLED = auto()


class Unavailable(RobustLabError):
    def __init__(self, status: DataStatus, sentence: str) -> None:
        super().__init__(sentence)
        self.status = status


@dataclass(frozen=True, eq=False)
class _Found:
    dataset: Dataset
    places: NDArray[np.intp]
    images: Photos
    side: int | None


class RunData(QObject):
    changed = Signal()

    def __init__(
        self, runs: Runs, draft: Draft, files: Worker, previews: Worker, parent: QObject
    ) -> None:
        super().__init__(parent)
        self._runs, self._draft, self._files, self._previews = runs, draft, files, previews
        self._job: Job | None = None
        self._found: _Found | None = None
        self.status = DataStatus.IDLE
        self.sentence = ""
        """Why there are no images, for any status but IDLE and READY."""
        self._recorded: DataRequest | None = None
        """Where the run said that its data was, when it was last asked for."""
        self._partly_located: DataRequest | None = None
        runs.switched.connect(self._forget)
        runs.changed.connect(self._retry_for_other_run)
        draft.data_changed.connect(self._take_from_draft)

    @property
    def dataset(self) -> Dataset | None:
        return self._found.dataset if self._found else None

    @property
    def test_images(self) -> Photos | None:
        """Uncorrupted, in the order of the run's predictions."""
        return self._found.images if self._found else None

    @property
    def test_places(self) -> NDArray[np.intp] | None:
        """Where each of `test_images` lies in `dataset`."""
        return self._found.places if self._found else None

    def request(self) -> None:
        """Start loading, unless that has been done or tried. Never downloads."""
        if self.status is DataStatus.IDLE:
            self.retry()

    def retry(self) -> None:
        if run := self._runs.current:
            self._load(run, whereabouts(run), may_download=False)

    def download(self) -> None:
        if run := self._runs.current:
            self._load(run, self._partly_located or run.study.data, may_download=True)

    @property
    def sought(self) -> str:
        """The name of what `locate` takes next."""
        run = self._runs.current
        lacking = _lacking(self._partly_located or run.study.data) if run else []
        if not lacking:
            return "the run's data"
        return _named(lacking[0]).title if is_name(lacking[0]) else Path(lacking[0]).name

    def locate(self, path: Path) -> None:
        """Look at `path` in place of the first source that is lacking or, if none is, changed."""
        if run := self._runs.current:
            request = self._partly_located or run.study.data
            stale = (_lacking(request) or request.paths)[0]
            paths = tuple(str(path) if each == stale else each for each in request.paths)
            request = request.model_copy(update={"paths": paths})
            self._partly_located = request if _lacking(request) else None
            self._load(run, request, may_download=False)

    def at_hand(self, run: Run) -> Dataset | None:
        """The dataset of `run`, if it happens to be in memory."""
        known = (self.dataset, self._draft.dataset)
        return next((d for d in known if d and run.dataset.describes(d)), None)

    def _load(self, run: Run, request: DataRequest, *, may_download: bool) -> None:
        known, is_moved = self.at_hand(run), request != run.study.data

        def work(progress: Progress) -> _Found:
            dataset = known or open_for_run(request, progress, may_download=may_download)
            try:
                places = run.locate_test(dataset)
            except RobustLabError as error:
                raise Unavailable(DataStatus.CHANGED, str(error)) from error
            if is_moved:
                # The images can be shown even if the run is read-only or being trained.
                with suppress(RobustLabError):
                    relocate_data(run, request, dataset)
            dataset.fingerprint  # noqa: B018 (cached now, so that the GUI thread never waits)
            return _Found(
                dataset, places, run.test_photos(dataset), run.manifest.revisions.photo_side
            )

        def accept(found: _Found) -> None:
            self._set(DataStatus.READY, found=found)
            if is_moved:
                Preferences().set_located(run.dataset.fingerprint, request.paths)
                self._runs.reread(run.folder)

        def refuse(error: RobustLabError) -> None:
            status = error.status if isinstance(error, Unavailable) else DataStatus.CHANGED
            # After a failed download, or a look in the wrong place, the download is still on offer.
            if status is DataStatus.CHANGED and needs_download(run.study.data):
                status = DataStatus.NEEDS_DOWNLOAD
            self._set(status, str(error))

        self._cancel()
        self._recorded = run.study.data
        self._job = (self._previews if known else self._files).submit(
            work,
            accept,
            title="" if known else f"Opening {run.dataset.name}",
            on_error=refuse,
            on_end=self._on_ended,
        )
        self._set(DataStatus.LOADING, "Loading the images…")

    def _on_ended(self) -> None:
        if self._job and self._job.outcome is Outcome.CANCELLED:
            self._job = None
            self._set(DataStatus.CANCELLED, "Loading the images was cancelled.")

    def _retry_for_other_run(self) -> None:
        # Two runs on the same images may remember different places for them.
        run = self._runs.current
        if run and self._found and self._found.side != run.manifest.revisions.photo_side:
            self.retry()
        if run and not self._found and self._recorded not in (None, run.study.data):
            self._forget()

    def _take_from_draft(self) -> None:
        run, is_wanted = self._runs.current, self.status not in (DataStatus.IDLE, DataStatus.READY)
        if run and is_wanted and self.at_hand(run):
            self.retry()

    def _cancel(self) -> None:
        if self._job:
            self._job.cancel()
        self._job = None

    def _forget(self) -> None:
        self._cancel()
        self._recorded = self._partly_located = None
        self._set(DataStatus.IDLE)

    def _set(self, status: DataStatus, sentence: str = "", found: _Found | None = None) -> None:
        self.status, self.sentence, self._found = status, sentence, found
        self.changed.emit()


def whereabouts(run: Run) -> DataRequest:
    """The run's own record of its data or, if that is lacking, where the user last found it."""
    recorded = run.study.data
    paths = Preferences().located(run.dataset.fingerprint)
    located = recorded.model_copy(update={"paths": paths})
    return located if paths and _lacking(recorded) and not _lacking(located) else recorded


def open_for_run(request: DataRequest, progress: Progress, *, may_download: bool) -> Dataset:
    if gone := _gone(request):
        raise Unavailable(DataStatus.MOVED, f"This run's images are no longer at {gone[0]}.")
    if needs_download(request) and not may_download:
        raise Unavailable(
            DataStatus.NEEDS_DOWNLOAD, f"The images need a download: {downloads_of(request)}."
        )
    return open_dataset(request, progress)


def downloads_of(request: DataRequest) -> str:
    """What opening `request` would fetch, such as "MNIST and USPS (20 MB)"."""
    named = [_named(path) for path in request.paths if is_name(path)]
    missing = [dataset for dataset in named if not dataset.is_available()]
    size = sum(dataset.download_size for dataset in missing)
    return f"{' and '.join(dataset.title for dataset in missing)} ({size / 1e6:.0f} MB)"


def _gone(request: DataRequest) -> list[str]:
    return [path for path in request.paths if not is_name(path) and not Path(path).exists()]


def _lacking(request: DataRequest) -> list[str]:
    """The sources that are gone, then those that were never downloaded."""
    names = filter(is_name, request.paths)
    return _gone(request) + [name for name in names if not _named(name).is_available()]


def _named(name: str) -> NamedDataset:
    return NAMED_DATASETS[name.lower()]
