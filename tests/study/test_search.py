from dataclasses import replace

import numpy as np
import pytest

from robustlab.data import Split
from robustlab.errors import Cancelled, RobustLabError
from robustlab.models.training.history import Schedule
from robustlab.progress import Progress
from robustlab.study import Trial, open_search, run_search, run_study
from robustlab.study.definition import SearchGrid
from robustlab.study.search import descend
from tests.shapes import make_shapes, small_study

STUDY = small_study(
    search={"learning_rates": [1e-2, 1e-7], "batch_sizes": [6, 12], "epochs": [4, 6]}
)


def outcomes(search):
    return [replace(trial, seconds=0) for trial in search.trials]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return run_search(STUDY, make_shapes(), tmp_path_factory.mktemp("search"), Progress())


def test_hopeless_trials_are_dropped_and_none_is_trained_twice(finished):
    schedules = [trial.schedule for trial in finished.trials]
    assert len(set(schedules)) == len(schedules) >= 4
    for trial in finished.trials:
        assert (trial.state == "dropped") == (trial.schedule.learning_rate == 1e-7)
    assert finished.best.accuracy > 0.9
    assert finished.applied_to(STUDY).training.learning_rate == 1e-2


def test_the_search_never_reads_a_test_image(finished, tmp_path):
    dataset = make_shapes()
    is_test = dataset.splits == Split.TEST

    class Guarded:
        def __len__(self):
            return len(dataset)

        def __getitem__(self, rows):
            assert not is_test[rows].any(), "read a test image"
            return dataset.images[rows]

    guarded = replace(dataset, images=Guarded())
    vars(guarded)["keys"] = dataset.keys
    search = run_search(STUDY, guarded, tmp_path / "search", Progress())
    assert outcomes(search) == outcomes(finished)
    with pytest.raises(AssertionError, match="read a test image"):
        run_study(STUDY, guarded, tmp_path / "run", Progress())


def test_a_stopped_search_resumes_where_it_was(finished, tmp_path):
    progress = Progress(lambda e: isinstance(e, Trial) and e.number == 3 and progress.cancel())
    with pytest.raises(Cancelled):
        run_search(STUDY, make_shapes(), tmp_path, progress)
    assert len(open_search(tmp_path).trials) == 2
    events = []
    search = run_search(STUDY, make_shapes(), tmp_path, Progress(events.append))
    assert min(event.number for event in events if isinstance(event, Trial)) == 3
    assert outcomes(search) == outcomes(finished)
    with pytest.raises(RobustLabError, match="another model, condition, seed"):
        run_search(STUDY.changed(seed=1), make_shapes(), tmp_path, Progress())


def search_on(score):
    def attempt(schedule, round, leader):
        return Trial(0, round, schedule, "finished", (score(schedule),))

    return descend(SearchGrid(), attempt, validation_size=5000).schedule


def test_descent_finds_the_peak():
    def score(s):
        away = abs(np.log10(s.learning_rate) + 4) + abs(np.log2(s.batch_size / 32))
        return 0.9 - 0.05 * away - 0.01 * abs(s.epochs - 15)

    assert search_on(score) == Schedule(epochs=15, batch_size=32, learning_rate=1e-4)


def test_a_slower_setting_does_not_win_by_chance():
    assert search_on(lambda s: 0.99 + s.epochs * 1e-5).epochs == 5
