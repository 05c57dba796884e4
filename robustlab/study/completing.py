"""Making and scoring whatever a run still lacks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from robustlab.data import Dataset, Split
from robustlab.errors import RobustLabError
from robustlab.files import remove_partial_files
from robustlab.models.examples import Examples
from robustlab.models.recipe import Recipe
from robustlab.progress import Event, Progress
from robustlab.study.fields.scoring import FieldScorer, NewField
from robustlab.study.making import Made, load_or_make
from robustlab.study.runs import run_folder
from robustlab.study.runs.revisions import bring_up_to_date
from robustlab.study.runs.run import Run, TrainedModel
from robustlab.study.scoring import validation
from robustlab.study.scoring.attacks import score_attacks
from robustlab.study.scoring.sample_sizes import first_size
from robustlab.study.scoring.scoreboard import Entry, Scoreboard, ScoresSaved
from robustlab.study.scoring.scorer import Scorer


@dataclass(frozen=True, slots=True)
class ModelStarted(Event):
    """The `TrainingPoint`s that follow belong to this model."""

    name: str
    seed: int
    later: int = 0
    """How many more models will follow it."""


@dataclass(frozen=True, slots=True)
class ModelFinished(ScoresSaved):
    """The model is scored and saved; `open_run(folder)` now includes it."""

    name: str
    seed: int


def complete(
    run: Run,
    dataset: Dataset,
    brought: dict[str, Made],
    fields: Sequence[NewField],
    progress: Progress,
) -> Run:
    """The run must be locked. A model that fails stops no other, and is reported at the end."""
    run = bring_up_to_date(_with_first_sizes(run), dataset, progress)
    if failures := _Completion(run, dataset, brought, fields, progress).carry_out():
        raise RobustLabError(_describe(failures))
    return run_folder.open_run(run.folder)


class _Completion:
    """Each model is made and takes its whole tests. Then all take the sampled ones together."""

    def __init__(
        self,
        run: Run,
        dataset: Dataset,
        brought: dict[str, Made],
        fields: Sequence[NewField],
        progress: Progress,
    ) -> None:
        self._run, self._dataset, self._brought, self._progress = run, dataset, brought, progress
        self._scorer = Scorer(run, Examples.of(dataset, Split.TEST))
        self._board = Scoreboard(self._scorer, progress)
        self._in_field = FieldScorer(run, dataset, fields, progress)
        self._earlier = {(model.name, model.seed): model for model in run.models}
        self._proven = set(self._earlier)
        self._failures: dict[str, RobustLabError] = {}

    def carry_out(self) -> dict[str, RobustLabError]:
        run = self._run
        places = [
            (recipe, seed, self._earlier.get((recipe.name, seed)))
            for seed in run.study.seeds
            for recipe in run.study.models
        ]
        has_rounds = any(run.sample_sizes.keys() & run.lacking(model) for *_, model in places)
        due = [
            (recipe, seed, model)
            for recipe, seed, model in places
            if run.lacking(model)
            or self._in_field.missing(model)
            or (has_rounds and run.sampled and recipe.is_stored)
        ]
        waiting = []
        for at, (recipe, seed, model) in enumerate(due, 1):
            if recipe.name not in self._failures:
                self._progress.emit(ModelStarted(recipe.name, seed, len(due) - at))
                with self._failing_alone(recipe.name, seed):
                    self._score_whole(entry := self._entered(recipe, seed, model), model)
                    if has_rounds:
                        self._board.save_so_far([entry])
                        waiting.append(entry)
                    else:
                        self._finish(entry)
                    self._take_in(entry)
        if waiting:
            # Samples cannot grow beyond those of code that the run does not hold.
            self._board.score_samples(waiting, may_grow=len(due) == len(places))
        for entry in waiting:
            with self._failing_alone(entry.name, entry.seed):
                if entry.failure:
                    raise entry.failure
                self._board.find_breaking_points(entry)
                self._finish(entry)
        return self._failures

    def _entered(self, recipe: Recipe, seed: int, earlier: TrainedModel | None) -> Entry:
        """The model, with whatever is known of it so far."""
        run, dataset, progress = self._run, self._dataset, self._progress
        folder = run_folder.model_folder(run.folder, recipe.name, seed)
        remove_partial_files(folder)
        model = load_or_make(run, recipe, seed, dataset, self._brought, progress)
        extras = {
            **(earlier.extras if earlier and earlier.predictions else {}),
            **recipe.extra_results(model, self._scorer.examples, run.study.seed, progress),
            **validation.measure(model, run, dataset, progress),
        }
        known = dict(earlier.predictions) if earlier else {}
        return Entry(model, seed, folder, known, extras, is_saved=earlier is not None)

    def _score_whole(self, entry: Entry, earlier: TrainedModel | None) -> None:
        self._in_field.score(entry.model, self._in_field.missing(earlier), entry.folder)
        tests = [each for each in self._run.lacking(earlier) if each not in self._run.sample_sizes]
        self._board.score_whole(entry, [test for test in tests if not test.attack])
        self._board.find_breaking_points(entry)
        if attacks := [test for test in tests if test.attack]:
            # An attack may be long, and neither a cancel nor its failure may cost the model.
            self._board.save_so_far([entry])
            self._proven.add((entry.name, entry.seed))
            entry.predictions |= score_attacks(
                entry.model, self._scorer, attacks, entry.folder, self._progress
            )
            entry.is_saved = False

    def _finish(self, entry: Entry) -> None:
        entry.save()
        self._progress.emit(ModelFinished(self._run.folder, entry.name, entry.seed))

    def _take_in(self, entry: Entry) -> None:
        """A later model may start from this one's weights."""
        run, recipe = self._run, entry.model.recipe
        if recipe.is_stored:
            saved = run_folder.read_model(
                entry.folder, recipe, entry.seed, run.manifest, len(run.test)
            )
            self._run = replace(run, models=(*run.models, saved))

    @contextmanager
    def _failing_alone(self, name: str, seed: int) -> Iterator[None]:
        """A new model that fails leaves no scores, or the run could never be finished."""
        try:
            yield
        except RobustLabError as error:
            self._failures[name] = error
            if (name, seed) not in self._proven:
                with suppress(RobustLabError):
                    folder = run_folder.model_folder(self._run.folder, name, seed)
                    run_folder.discard_predictions(folder)


def _with_first_sizes(run: Run) -> Run:
    if (size := first_size(run.test)) == len(run.test) or not run.study.sampled:
        return run
    sizes = dict.fromkeys(run.study.sampled, size) | run.sample_sizes
    run_folder.write_manifest(run.folder, manifest := run.manifest.with_sample_sizes(sizes))
    return replace(run, manifest=manifest)


def _describe(failures: dict[str, RobustLabError]) -> str:
    names_by_cause: dict[str, list[str]] = {}
    for name, error in failures.items():
        names_by_cause.setdefault(str(error), []).append(f"'{name}'")
    return "\n".join(
        f"Could not finish {', '.join(names)}. {cause}" for cause, names in names_by_cause.items()
    )
