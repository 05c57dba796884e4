import numpy as np
import pytest
from sklearn import metrics

from robustlab.analysis import Results, confusion, find_images, only_right_in, telling_images
from robustlab.analysis.classes import (
    balanced_accuracy,
    class_scores,
    confused_pairs,
    swapped_classes,
)
from robustlab.corruptions import CLEAN, Condition
from tests.analysis.made_runs import made_run, wrong_on

TURNED = Condition.parse("rotate=90")


@pytest.fixture(scope="module")
def run():
    """Unbalanced, and the second source lacks classes 7 to 9."""
    random = np.random.default_rng(0)
    labels = np.concatenate([random.integers(0, 10, 300), random.binomial(6, 0.4, 300)])
    return made_run(labels=labels, sources=("first", "second"))


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@pytest.mark.parametrize("subset", ["all", "second"])
def test_class_figures_agree_with_scikit_learn(run, subset):
    results = Results(run, subset)
    start = 0 if subset == "all" else 300
    both = run.test.labels[start:], run.model("clean").predictions[TURNED].predicted[start:]
    precision, recall, *_ = metrics.precision_recall_fscore_support(
        *both, labels=range(10), average=None, zero_division=np.nan
    )
    scores = class_scores(results, "clean", TURNED)
    np.testing.assert_array_equal(
        confusion(results, "clean", TURNED), metrics.confusion_matrix(*both, labels=range(10))
    )
    np.testing.assert_allclose([score.precision.value for score in scores], precision)
    np.testing.assert_allclose([score.recall.value for score in scores], recall)
    assert balanced_accuracy(results, "clean", TURNED).value == pytest.approx(
        metrics.balanced_accuracy_score(*both)
    )


def test_a_cell_holds_exactly_its_images_the_most_confident_first(run):
    predictions = run.model("clean").predictions[TURNED]
    found = find_images(Results(run, "second"), "clean", TURNED, true_class=2, predicted=3)
    expected = (run.test.labels == 2) & (predictions.predicted == 3) & (run.test.sources == 1)
    assert sorted(found) == np.flatnonzero(expected).tolist() != []
    assert (np.diff(predictions.confidence[found]) <= 0).all()


def test_confused_pairs_come_commonest_first():
    run = made_run(n=100, predicted=lambda *given: wrong_on(given[-1], [3, 7, 17, 27]))
    pairs = confused_pairs(Results(run), "clean", CLEAN)
    assert [(p.true_class, p.predicted, p.count, p.rate.value) for p in pairs] == [
        (7, 8, 3, 0.3),
        (3, 4, 1, 0.1),
    ]


def test_disagreements_are_found_and_shown_first():
    errors = {"clean": [1, 11, 2, 50], "mixed": [50, 60]}
    results = Results(
        made_run(models=[*errors], predicted=lambda m, _, __, labels: wrong_on(labels, errors[m]))
    )
    assert only_right_in(results, "mixed", "clean", CLEAN).tolist() == [1, 2, 11]
    assert telling_images(results, CLEAN, 5).tolist() == [60, 1, 2, 11, 50]


def test_only_classes_that_turn_into_each_other_are_swaps():
    turns = {"rotate=180": {6: 9, 9: 6, 1: 8}, "rotate=90": {2: 7}, "rotate=270": {7: 2}}

    def predicted(_, __, condition, labels):
        always = {3: 5, 5: 3} | turns.get(condition, {})
        return [always.get(label, label) for label in labels]

    swaps = swapped_classes(Results(made_run(predicted=predicted)), "clean")
    assert {(str(swap.condition), swap.first, swap.second) for swap in swaps} == {
        ("rotate=90", 2, 7),
        ("rotate=180", 6, 9),
    }


def test_guessing_between_two_classes_is_no_swap():
    def predicted(_, __, condition, labels):
        return labels if condition == "clean" else np.arange(len(labels)) // 2 % 2

    assert (
        swapped_classes(Results(made_run(classes=("a", "b"), predicted=predicted)), "clean") == []
    )
