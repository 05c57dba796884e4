import math

import numpy as np
import pytest

from robustlab.analysis import Results, sweeps, verdict
from robustlab.analysis.robustness import breaking_point
from robustlab.data import open_dataset
from robustlab.progress import Progress
from robustlab.study import Study, extend_run, run_study
from robustlab.study.breaking_points import brackets, narrowed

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
