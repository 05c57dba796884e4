"""The study being put together, and its dataset."""

from collections.abc import Callable, Iterable
from typing import Any

from PySide6.QtCore import QObject, Signal

from robustlab.analysis.wording import counted
from robustlab.corruptions import Condition
from robustlab.data import DataRequest, Dataset, Summary, needs_download, open_dataset, summarise
from robustlab.models.recipe import Recipe
from robustlab.progress import Progress
from robustlab.study import Study, built_in_recipes, load_study
from robustlab.study.study_file import DEFAULT_PRESET

from ..worker import Job, Worker

Then = Callable[[], object] | None


class Draft(QObject):
    study_changed = Signal()
    data_changed = Signal()
    """Also sent when loading starts and ends."""

    def __init__(self, files: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self._files = files
        self._loading: Job | None = None
        self._opened: DataRequest | None = None
        self.dataset: Dataset | None = None
        self.summary: Summary | None = None
        self._adopt(load_study(DEFAULT_PRESET))

    @property
    def is_loading(self) -> bool:
        return self._loading is not None and self._loading.outcome is None

    def edit(self, **fields: Any) -> None:
        """As `Study.changed`, for everything but the data."""
        study = self.study.changed(**fields)
        # The title of the study it began as, such as "Four models", may no longer be true.
        if set(study.models) == set(self._original.models):
            self.study = study.changed(name=self._original.name, about=self._original.about)
        else:
            title = counted(len(study.models), "model")
            self.study = study.changed(name="study", about={"title": title, "summary": ""})
        self.recipes |= {recipe.name: recipe for recipe in study.models}
        self.study_changed.emit()

    def extend(self, *, models: Iterable[Recipe] = (), tests: Iterable[Condition] = ()) -> None:
        """A recipe takes the place of another of the same name."""
        named = {recipe.name.casefold(): recipe for recipe in (*self.study.models, *models)}
        self.edit(models=list(named.values()), tests=[*self.study.tests, *tests])

    def ensure_data(self) -> None:
        """Open the study's data, if none has been asked for yet."""
        if self._loading is None and not needs_download(self.study.data):
            self.open_data(self.study.data)

    def open_data(self, request: DataRequest, then: Then = None) -> None:
        """Downloads if it must. If that fails, the data that was open stays."""

        def use() -> None:
            # Published figures are about the study's own images.
            is_own = request.paths == self._original.data.paths
            self.edit(data=request, published=self._original.published if is_own else ())

        self._load(request, use, then)

    def open_study(self, study: Study, then: Then = None) -> None:
        """`study` replaces the draft once its data is open."""
        self._load(study.data, lambda: self._adopt(study), then, may_reuse=True)

    def _adopt(self, study: Study) -> None:
        self.study: Study = study
        self._original: Study = study
        offered = (*(entry.recipe for entry in built_in_recipes().values()), *study.models)
        self.recipes: dict[str, Recipe] = {recipe.name: recipe for recipe in offered}
        """Those on offer, whether or not they are in the study."""
        self.study_changed.emit()

    def _load(
        self, request: DataRequest, use: Callable[[], None], then: Then, *, may_reuse: bool = False
    ) -> None:
        known = self.dataset if may_reuse and request == self._opened else None

        def work(progress: Progress) -> tuple[Dataset, Summary]:
            dataset = known or open_dataset(request, progress)
            dataset.fingerprint  # noqa: B018 (cached now, so that the GUI thread never waits)
            return dataset, summarise(dataset)

        def accept(opened: tuple[Dataset, Summary]) -> None:
            self.dataset, self.summary = opened
            self._opened = request
            use()
            if then:
                then()

        self._loading = self._files.submit(
            work, accept, title="Opening the data", key=self, on_end=self.data_changed.emit
        )
        self.data_changed.emit()
