import math

import numpy as np
import pytest

from robustlab.analysis import Results, sweeps, verdict
from robustlab.analysis.robustness import breaking_point
from robustlab.data import open_dataset
from robustlab.errors import Cancelled
from robustlab.progress import Progress
from robustlab.study import Study, extend_run, open_run, run_study
from robustlab.study.scoring.breaking_points import brackets, narrowed
from tests.shapes import make_shapes, small_study

MODEL = "nearest-neighbours"
STUDY = Study(data="digits", models=[MODEL], tests=["clean", "rotate=60", "rotate=90"])


@pytest.mark.parametrize(
    ("left", "right"), [(-19, 25), (-100, 3), (-44, 44), (-17, 16), (-500, 170)]
)
def test_halving_closes_in_on_a_cliff_on_either_side(left, right):
    def kept_at(angle):
        return float(left < angle < right)

    curve = {angle: kept_at(angle) for angle in range(-180, 181, 30) if angle}
    added = narrowed(curve, kept_at)
    nearest = brackets(curve | added)[0]
    assert nearest.is_close and len(added) <= 8
    assert math.isclose(abs(nearest.crossing), min(-left, right), rel_tol=0.25)


def test_a_run_measures_the_point_that_a_fine_sweep_finds_and_still_resumes(tmp_path):
    dataset = open_dataset(STUDY.data, Progress())
    run_study(STUDY, dataset, tmp_path, Progress())
    run = run_study(STUDY, dataset, tmp_path, Progress())
    assert Results(run).conditions == verdict(Results(run)).tests == STUDY.tests

    results = Results(extend_run(run, dataset, Progress(), tests=["fog@3"]))
    point = breaking_point(results, MODEL, sweeps(results)["rotate"])
    angles = np.arange(1, 40)
    fine = Results(extend_run(run, dataset, Progress(), tests=[f"rotate={a}" for a in angles]))
    clean, *scores = (fine.score(MODEL, each).value for each in fine.conditions)
    broken = angles[np.array(scores[-len(angles) :]) <= 0.9 * clean]
    assert point.is_close and point.level == pytest.approx(broken[0], rel=0.2)


@pytest.mark.parametrize("stage", ["Testing", "Finding where"])
def test_a_run_that_was_stopped_finds_the_same_ones(tmp_path, monkeypatch, stage):
    dataset, more = make_shapes(), [f"{n}@{s}" for n in ("rotate", "shear") for s in range(1, 6)]
    study = small_study(models=["naive-bayes"], tests=["clean", "fog@1", "fog@5"])
    runs = [run_study(study, dataset, tmp_path / name, Progress()) for name in "ab"]
    unbroken = extend_run(runs[0], dataset, Progress(), tests=more).models[0].extras
    monkeypatch.setattr("robustlab.study.scoring.scoreboard._MOST_SECONDS", 0)

    def stop(event):
        is_late = stage != "Testing" or "shear" in getattr(event, "detail", "")
        if is_late and getattr(event, "stage", "").startswith(stage):
            progress.cancel()

    with pytest.raises(Cancelled):
        extend_run(runs[1], dataset, progress := Progress(stop), tests=more)
    resumed = extend_run(open_run(runs[1].folder), dataset, Progress()).models[0].extras
    assert len(unbroken["breaking_rotate"])
    np.testing.assert_equal(dict(resumed), dict(unbroken))
