"""Coordinate descent over learning rate, batch size and epochs, judged on validation images."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from math import log, sqrt
from pathlib import Path
from typing import Any, Literal

import xxhash

from robustlab.data import Dataset, Split
from robustlab.errors import Cancelled, RobustLabError
from robustlab.files import write_text
from robustlab.folders import user_folder
from robustlab.models.examples import Examples
from robustlab.models.model import train_model
from robustlab.models.networks.recipe import NetworkRecipe
from robustlab.models.recipe import Recipe
from robustlab.models.training.history import Diverged, Schedule, TrainingPoint
from robustlab.models.training.job import TrainingJob
from robustlab.progress import Event, Progress, Status
from robustlab.settings import Settings
from robustlab.study.advice import open_data_for
from robustlab.study.definition import SearchGrid, Study
from robustlab.study.runs.run import FORMAT_VERSION
from robustlab.study.runs.run_folder import locked, read_versioned, refuse_foreign_folder

SEARCH_FILE = "search.json"

_LIKELY_RATE = 4e-3
_CHECKS_BEFORE_DROPPING = 2


@dataclass(frozen=True, slots=True)
class Trial(Event):
    """One setting, trained once. Sent again, with the same `number`, whenever it changes."""

    number: int
    round: int
    schedule: Schedule
    state: Literal["running", "finished", "dropped", "diverged"] = "running"
    checks: tuple[float, ...] = ()
    """Validation accuracy after each tenth of the training; the last is the trial's score."""
    seconds: float = 0.0

    @property
    def accuracy(self) -> float | None:
        return self.checks[-1] if self.checks else None


class Search(Settings, Event):
    """A search as it is stored. It is also sent as an event whenever it is saved."""

    format: int = FORMAT_VERSION
    study: Study
    fingerprint: str
    revision: int = 1
    """Of the training method."""
    validation_size: int
    trials: tuple[Trial, ...] = ()
    best: Trial | None = None
    """The setting that leads so far."""
    is_complete: bool = False

    @property
    def subject(self) -> str:
        return _subject(self.study, self.fingerprint, self.revision)

    def applied_to(self, study: Study) -> Study:
        if self.best is None:
            raise RobustLabError("The search has not finished a trial yet.")
        # The settings suit the network that was searched, and a trial might choose another.
        searched = {"network": "compact"} if study.training.network == "auto" else {}
        return study.changed(training=asdict(self.best.schedule) | searched)


def search_folder(study: Study, dataset: Dataset) -> Path:
    """The same search always gets the same folder, and so resumes by being started again."""
    searches, subject = user_folder() / "searches", _subject_now(study, dataset)
    for folder in sorted(searches.glob("*")):
        with suppress(RobustLabError):
            if open_search(folder).subject == subject:
                return folder
    return searches / xxhash.xxh64_hexdigest(subject.encode())


def open_search(folder: Path) -> Search:
    return read_versioned(folder / SEARCH_FILE, Search)


def run_search(study: Study, dataset: Dataset, folder: Path, progress: Progress) -> Search:
    """Search, or carry on with the search in `folder`. Its grids may have been edited since."""
    dataset = open_data_for(study, progress, dataset)
    job = TrainingJob(
        _searched_recipe(study),
        study.training,
        Examples.of(dataset, Split.TRAIN),
        Examples.of(dataset, Split.VALIDATION),
        study.seed,
        validate_under=study.search.condition,
    )
    if len(job.validation) == 0:
        raise RobustLabError("A search selects on validation images, and this data has none.")
    refuse_foreign_folder(folder, SEARCH_FILE)
    with locked(folder):
        search = Search(
            study=study,
            fingerprint=dataset.fingerprint,
            revision=job.revision,
            validation_size=len(job.validation),
            trials=_earlier_trials(folder, study, dataset),
        )

        def save(**fields: object) -> None:
            nonlocal search
            search = search.model_copy(update=fields)
            write_text(folder / SEARCH_FILE, search.model_dump_json(indent=2) + "\n")
            progress.emit(search)

        def attempt(schedule: Schedule, round: int, leader: Trial | None) -> Trial:
            save(best=leader)
            for trial in search.trials:
                if trial.schedule == schedule:
                    return trial
            trial = _train(Trial(len(search.trials) + 1, round, schedule), job, leader, progress)
            save(trials=(*search.trials, trial))
            return trial

        best = descend(study.search, attempt, search.validation_size)
        if best is None:
            raise RobustLabError("Every trial diverged. Add lower learning rates to the grid.")
        save(best=best, is_complete=True)
        return search


def descend(
    grid: SearchGrid, attempt: Callable[[Schedule, int, Trial | None], Trial], validation_size: int
) -> Trial | None:
    """Vary one setting at a time, from the cheapest corner, until a round changes nothing."""
    axes: dict[str, list[Any]] = {
        # Likely rates go first: a strong leader lets the others be dropped early.
        "learning_rate": sorted(grid.learning_rates, key=lambda r: abs(log(r / _LIKELY_RATE))),
        "batch_size": sorted(grid.batch_sizes, reverse=True),
        "epochs": sorted(grid.epochs),
    }
    cheapest = Schedule(**{axis: values[0] for axis, values in axes.items()})
    leader: Trial | None = None
    for round in range(1, grid.rounds + 1):
        before = leader
        for axis, values in axes.items():
            for value in values:
                base = leader.schedule if leader else cheapest
                trial = attempt(replace(base, **{axis: value}), round, leader)
                if _beats(trial, leader, validation_size):
                    leader = trial
        if leader == before:
            break
    return leader


def _beats(trial: Trial, leader: Trial | None, validation_size: int) -> bool:
    """A slower setting has to win by more than chance would give it."""
    if trial.state != "finished" or leader is None:
        return trial.state == "finished"
    ours, theirs = trial.schedule, leader.schedule
    is_slower = ours.epochs > theirs.epochs or ours.batch_size < theirs.batch_size
    margin = _standard_error(leader.checks[-1], validation_size) if is_slower else 0
    return trial.checks[-1] > leader.checks[-1] + margin


def is_hopeless(trial: Trial, leader: Trial | None, validation_size: int) -> bool:
    """Whether it is far behind where the leader was at the same fraction of its training."""
    done = len(trial.checks)
    if leader is None or not _CHECKS_BEFORE_DROPPING <= done < len(leader.checks):
        return False
    pace = max(leader.checks[:done])
    # Twice the errors or, on hard data where that cannot happen, a quarter fewer right predictions.
    floor = max(1 - 2 * (1 - pace), 0.75 * pace)
    return max(trial.checks) < floor - 2 * _standard_error(pace, validation_size)


def _standard_error(accuracy: float, count: int) -> float:
    return sqrt(max(accuracy * (1 - accuracy), 1 / count) / count)


def _train(trial: Trial, job: TrainingJob, leader: Trial | None, progress: Progress) -> Trial:
    started = time.perf_counter()

    def report(**changes: Any) -> Trial:
        nonlocal trial
        trial = replace(trial, seconds=time.perf_counter() - started, **changes)
        progress.emit(trial)
        return trial

    def on_event(event: Event) -> None:
        if isinstance(event, Status):
            progress.update(f"Trial {trial.number}", event.done, event.total, event.detail)
        elif not isinstance(event, TrainingPoint):
            progress.emit(event)
        elif event.validation_accuracy is not None:
            report(checks=(*trial.checks, event.validation_accuracy))
            if is_hopeless(trial, leader, len(job.validation)):
                raise Cancelled

    report()
    training = job.training.model_copy(update=asdict(trial.schedule))
    try:
        train_model(replace(job, training=training), Progress(on_event))
    except Cancelled:
        progress.check()
        return report(state="dropped")
    except Diverged:
        return report(state="diverged")
    return report(state="finished")


def _searched_recipe(study: Study) -> Recipe:
    recipe = study.recipe(study.search.model) if study.search.model else study.models[0]
    if not isinstance(recipe, NetworkRecipe) or recipe.is_pretrained(study.training):
        raise RobustLabError(
            f"A search tunes a network trained from scratch, and '{recipe.name}' is not one."
        )
    return recipe


def _subject_now(study: Study, dataset: Dataset) -> str:
    train = Examples.of(dataset, Split.TRAIN)
    revision = _searched_recipe(study).revision_on(study.training, train.task, len(train))
    return _subject(study, dataset.fingerprint, revision)


def _subject(study: Study, fingerprint: str, revision: int) -> str:
    """All that a trial's score depends on, other than its own setting."""
    training, recipe = study.training, _searched_recipe(study)
    network = "compact" if training.network == "auto" else training.network
    shared = (network, training.method, training.effort, revision)
    return repr(
        (fingerprint, recipe.model_dump_json(), shared, str(study.search.condition), study.seed)
    )


def _earlier_trials(folder: Path, study: Study, dataset: Dataset) -> tuple[Trial, ...]:
    if not (folder / SEARCH_FILE).exists():
        return ()
    earlier = open_search(folder)
    if earlier.subject != _subject_now(study, dataset):
        raise RobustLabError(
            f"{folder} holds a search with other data, or another model, condition, seed or "
            "training method. "
            "Choose another folder."
        )
    return earlier.trials
