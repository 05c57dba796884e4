import pytest

from robustlab.analysis import Results
from robustlab.analysis.gate import Rule
from tests.analysis.made_runs import made_run, wrong_on


@pytest.mark.parametrize("tests", [["clean"], ["profile"]])
def test_no_worse_is_as_strict_however_many_other_tests_there_are(tests):
    def predicted(model, _, condition, labels):
        return wrong_on(labels, slice(8 * (model == "v2" and condition == "clean")))

    run = made_run(n=200, models=["v1.onnx", "v2.onnx"], tests=tests, predicted=predicted)
    on_clean = next(Rule.parse("no-worse").checks(Results(run)))
    assert (on_clean.model, on_clean.passed) == ("v2", False)
