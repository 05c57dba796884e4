import numpy as np

from robustlab.papers.strings import ANGLE_BINS, from_arrays, vote
from robustlab.progress import Progress
from robustlab.study import open_run, run_study
from tests.shapes import make_shapes, small_study


def test_a_neighbour_settles_a_six_or_nine():
    outputs = np.zeros((1, 2, 10, ANGLE_BINS), np.float32)
    outputs[0, 0, 9, 0], outputs[0, 0, 6, 6] = 0.6, 0.4
    outputs[0, 1, 4, 6] = 1
    assert vote(outputs[:, :1])[0].tolist() == [[9]]
    predicted, bins = vote(outputs)
    assert predicted.tolist() == [[6, 4]]
    assert bins.tolist() == [6]


def test_strings_are_read_and_saved(tmp_path):
    study = small_study(models=[{"name": "angle-aware", "reads_angle": True}])
    run_study(study, make_shapes(), tmp_path, Progress())
    run = open_run(tmp_path)
    readings = from_arrays(run.model("angle-aware").extras)
    assert [reading.members.shape[1] for reading in readings] == [1, 2, 3, 4, 5]
    np.testing.assert_array_equal(readings[0].alone, readings[0].together)
    for reading in readings:
        is_ring = run.test.labels[reading.members] == 2
        assert np.mean((reading.together == 2) == is_ring) > 0.9
