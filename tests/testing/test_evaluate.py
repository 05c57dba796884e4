"""`robustlab.evaluate`."""

from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import robustlab as package
from robustlab.errors import RobustLabError
from tests.models.outside_models import import_keras, save_linear_onnx
from tests.shapes import CLASSES
from tests.testing.made import IMAGES, LABELS, save_photos, scores_in

NOISE = "gaussian-noise=200"
NAMES = np.array(CLASSES)[LABELS]


def scores(images):
    return onnxruntime.InferenceSession("mine.onnx").run(None, {"x": images})[0]


def accuracies(model, *data, **options):
    evaluation = package.evaluate(model, *data, tests=[NOISE], **options)
    return [evaluation.accuracy(condition) for condition in ("clean", NOISE)]


def test_every_way_of_giving_a_model_and_its_data_scores_alike(robustlab):
    robustlab("test", "mine.onnx", "--data", "photos", "--test", NOISE, "--out", "run")
    expected = [right / n for right, n in scores_in(Path("run")).values()]
    assert expected[0] > expected[1] > 1 / 3
    for model, *data in (
        ("mine.onnx", "photos"),
        (Path("mine.onnx"), IMAGES, LABELS),
        (scores, Path("photos")),
        (scores, IMAGES.astype(float), NAMES),
        (lambda images: scores(images).argmax(axis=1), IMAGES, LABELS),
        (lambda images: scores(images).argmax(axis=1), "photos"),
        (
            lambda images: [
                f"{CLASSES[at].upper()}, a mark" for at in scores(images).argmax(axis=1)
            ],
            "photos",
        ),
    ):
        assert accuracies(model, *data) == expected


@pytest.mark.parametrize("estimator", [LogisticRegression(), LinearSVC()])
def test_a_scikit_learn_classifier_keeps_its_own_class_names(estimator):
    rows = IMAGES.reshape(90, -1) / 255
    labels = np.array(["b10", "b9", "a"])[LABELS]
    estimator.fit(rows[::2], labels[::2])
    assert accuracies(estimator, IMAGES, labels, scaling="0..1", channels="rgb")[
        0
    ] == estimator.score(rows, labels)


def test_a_keras_model_may_hold_code_of_its_own():
    keras = import_keras()
    layers = [keras.layers.Lambda(lambda x: x / 255), keras.layers.Flatten(), keras.layers.Dense(3)]
    network = keras.Sequential([keras.Input(IMAGES.shape[1:]), *layers])
    fitted = LogisticRegression().fit(IMAGES.reshape(90, -1) / 255, LABELS)
    network.set_weights([fitted.coef_.T, fitted.intercept_])
    own = np.mean(network.predict(IMAGES, verbose=0).argmax(axis=1) == LABELS)
    assert accuracies(network, IMAGES, LABELS, scaling="0..255", channels="rgb")[0] == own


def test_a_function_gets_large_arrays_at_their_own_size():
    shapes = set()

    def predict(images):
        shapes.add((images.shape[1:], images.dtype))
        return scores(np.ascontiguousarray(images[:, 25::50, 30::60]))

    large = IMAGES[:12].repeat(50, axis=1).repeat(60, axis=2)
    assert package.evaluate(predict, large, LABELS[:12], tests="invert").accuracy() > 0.9
    assert shapes == {((600, 720, 3), np.dtype("uint8"))}


def test_the_result_prints_shows_and_reports(desk):
    models = {"<old>": scores, "new": "mine.onnx"}
    evaluation = package.evaluate(models, IMAGES, NAMES, tests=[NOISE], out="my-run")
    assert evaluation.verdict.headline in " ".join(str(evaluation).split())
    page = evaluation._repr_html_()
    assert "&lt;old&gt;" in page and "<old>" not in page and "data:image/png" in page
    evaluation.report("report.html")
    assert (desk / "report.html").stat().st_size > 10_000
    assert (desk / "my-run" / "verdict.json").exists()


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        ((IMAGES / 255, LABELS), {}, "before any scaling"),
        ((IMAGES.transpose(0, 3, 1, 2), LABELS), {}, "height, width"),
        ((IMAGES, np.eye(3)[LABELS]), {}, "one-hot"),
        ((IMAGES,), {}, "their labels"),
        ((IMAGES, LABELS), {"scalling": "0..1"}, "not a known setting"),
        ((IMAGES, LABELS), {"scaling": "0.5"}, "not a scaling"),
    ],
)
def test_a_mistake_is_named(arguments, options, cause):
    with pytest.raises(RobustLabError, match=cause):
        package.evaluate(scores, *arguments, **options)


def test_labels_that_name_no_class_are_not_scored_as_mistakes():
    with pytest.raises(RobustLabError, match=r"never gives the label .* 'LABEL_0'"):
        package.evaluate(lambda images: ["LABEL_0"] * len(images), "photos")


@pytest.mark.parametrize("classes", [("1", "2", "3"), ("000", "001", "002"), ("10", "8", "9")])
def test_a_label_that_is_a_place_scores_as_the_scores_do(classes, desk):
    save_photos(desk / "numbered", classes=classes)
    labelling = accuracies(lambda images: scores(images).argmax(axis=1), "numbered")
    assert labelling == accuracies(scores, "numbered") and labelling[0] > 0.9


def test_one_probability_for_each_image_is_not_taken_for_a_label():
    def second(images):
        return (scores(images)[:, :2] @ [-1, 1] / 4 + 0.5).clip(0, 1)

    pair = IMAGES[LABELS < 2], LABELS[LABELS < 2]
    assert accuracies(second, *pair) == accuracies(lambda x: second(x)[:, None], *pair)


def test_a_files_options_leave_a_function_beside_it_alone(desk):
    save_linear_onnx("bgr.onnx", IMAGES[..., ::-1] / np.float32(255), LABELS)
    result = package.evaluate(
        ["bgr.onnx", scores], "photos", tests=NOISE, scaling="0..1", channels="bgr"
    )
    assert result.accuracy(NOISE, "bgr") == result.accuracy(NOISE, "scores")
