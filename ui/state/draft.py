"""The study being put together, and its dataset."""

from collections.abc import Callable, Iterable
from typing import Any

from PySide6.QtCore import QObject, Signal

from robustlab.analysis.wording import counted
from robustlab.corruptions import Condition
from robustlab.data import DataRequest, Dataset, Summary, needs_download, open_dataset, summarise
from robustlab.data.audit.decisions import reviewed
from robustlab.models.recipe import Recipe
from robustlab.papers.published import published_for_request
from robustlab.progress import Progress
from robustlab.study import Study, built_in_recipes, load_study
from robustlab.study.advice import working_request
from robustlab.study.definition import Additions, recounted
from robustlab.study.study_file import DEFAULT_PRESET

from ..worker import Job, Worker

Then = Callable[[], object] | None


class Draft(QObject):
    study: Study
    _original: Study
    """As it was opened, before any edit, with what the data's kind adds."""
    study_changed = Signal()
    data_changed = Signal()
    """Also sent when loading starts and ends."""

    def __init__(self, files: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self._files = files
        self._loading: Job | None = None
        self._opened: DataRequest | None = None
        self._split_for: object = None
        self.dataset: Dataset | None = None
        self.summary: Summary | None = None
        self._adopt(load_study(DEFAULT_PRESET))

    @property
    def is_loading(self) -> bool:
        return self._loading is not None and self._loading.outcome is None

    @property
    def as_opened(self) -> Study:
        """The study with the split that its models led to, as a run must record it."""
        return self.study.changed(data=self._opened or self.study.data)

    def edit(self, **fields: Any) -> None:
        """As `Study.changed`, for everything but the data."""
        study = self.study.changed(**fields)
        if study.search.model not in [recipe.name for recipe in study.models]:
            study = study.changed(search={"model": None})
        # The title of the study it began as, such as "Four models", may no longer be true.
        if set(study.models) == set(self._original.models):
            self.study = study.changed(name=self._original.name, about=self._original.about)
        else:
            title = counted(len(study.models), "model")
            self.study = study.changed(name="study", about={"title": title, "summary": ""})
        self.recipes |= {recipe.name: recipe for recipe in study.models}
        self.study_changed.emit()
        self._keep_split_fit()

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
            earlier, self._original = self._original, self._for_data(self._adopted)
            # What the user has not edited follows the kind of the new data.
            following = {
                field: getattr(self._original, field)
                for field in ("models", "tests")
                if set(getattr(self.study, field)) == set(getattr(earlier, field))
            }
            published = published_for_request(self._original, request)
            self.edit(data=request, published=published, **following)

        self._load(self.study.changed(data=request), use, then)

    def open_study(self, study: Study, then: Then = None) -> None:
        """`study` replaces the draft once its data is open."""
        self._load(study, lambda: self._adopt(study), then, may_reuse=True)

    def use_decisions(self, path: str | None) -> None:
        """Apply a review's file to the data that is open, without reading that again."""
        assert self.dataset and self._opened
        changes = {"decisions": path, "decided": ()}
        request = self._opened.model_copy(update=changes)
        self.dataset = reviewed(self.dataset, request)
        self._opened, self.summary = request, summarise(self.dataset)
        self.study = self.study.changed(data=changes)
        self.study_changed.emit()
        self.data_changed.emit()

    def _adopt(self, study: Study) -> None:
        self._adopted = study
        self.study = self._original = study = self._for_data(study)
        offered = (*(entry.recipe for entry in built_in_recipes().values()), *study.models)
        self.recipes: dict[str, Recipe] = {recipe.name: recipe for recipe in offered}
        """Those on offer, whether or not they are in the study."""
        self.study_changed.emit()

    def _for_data(self, study: Study) -> Study:
        if self.dataset is None:
            return study.changed(on_photos=Additions())
        fitted = study.for_data(self.dataset.spec)
        return fitted.changed(about={"title": recounted(fitted, fitted.about.title)})

    def _keep_split_fit(self) -> None:
        if self.dataset and not self.is_loading and self._split_for != _split_needs(self.study):
            self._load(self.study, lambda: None, None, may_reuse=True)

    def _load(
        self, study: Study, use: Callable[[], None], then: Then, *, may_reuse: bool = False
    ) -> None:
        known = {self._opened: self.dataset} if may_reuse else {}

        def work(progress: Progress) -> tuple[DataRequest, Dataset, Summary]:
            request = working_request(study)
            dataset = known.get(request) or open_dataset(request, progress)
            dataset.fingerprint  # noqa: B018 (cached now, so that the GUI thread never waits)
            return request, dataset, summarise(dataset)

        def accept(opened: tuple[DataRequest, Dataset, Summary]) -> None:
            self._opened, self.dataset, self.summary = opened
            self._split_for = _split_needs(study)
            use()
            self._keep_split_fit()
            if then:
                then()

        self._loading = self._files.submit(
            work, accept, title="Opening the data", key=self, on_end=self.data_changed.emit
        )
        self.data_changed.emit()


def _split_needs(study: Study) -> object:
    """What in a study, other than its data, decides how that is split."""
    return any(recipe.needs_training_images for recipe in study.models)
