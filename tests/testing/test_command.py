"""`robustlab test`."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import onnxruntime
import PIL.Image
import PIL.ImageOps
import pytest
from onnx import helper
from sklearn.metrics import confusion_matrix

from robustlab.analysis import Results, confusion
from robustlab.corruptions import CLEAN
from robustlab.data import Split
from robustlab.study import open_run
from tests.data.making import opened
from tests.models.outside_models import save_graph
from tests.testing.made import IMAGES, LABELS, save_model, save_photos, scores_in, widened

ON_PHOTOS = ("--data", "photos", "--test", "gaussian-noise=200", "--out", "run")
RUN = Path("run")
SCRIPT = """
import onnxruntime
session = onnxruntime.InferenceSession("mine.onnx")
def predict(images):
    print("the script's own chatter")
    return session.run(None, {"x": images})[0]
"""


def own_labels(path, images):
    return onnxruntime.InferenceSession(path).run(None, {"x": images})[0].argmax(axis=1)


def test_every_photo_is_scored_as_the_models_own_runtime_scores_it(robustlab):
    said = robustlab("test", "mine.onnx", *ON_PHOTOS)
    right = int((own_labels("mine.onnx", IMAGES) == LABELS).sum())
    assert scores_in(RUN)["mine", "clean"] == (right, 90)
    assert "0..255" in said.err and "uint8" in said.err
    robustlab("report", "run", "--out", "report.html", "--section", "methods")
    assert "its uint8 input" in Path("report.html").read_text("utf-8")


def test_run_sets_nothing_aside_when_nothing_is_trained(robustlab):
    robustlab("run", "--models", "mine.onnx", "--test", "clean", *ON_PHOTOS)
    assert scores_in(RUN)["mine", "clean"][1] == 90
    assert "needs training images" in robustlab("extend", "run", "--models", "mlp", status=2).err
    assert open_run(RUN).is_complete


def test_a_given_test_split_is_the_one_scored(robustlab, desk):
    save_photos(desk / "split" / "train", IMAGES[:60], LABELS[:60])
    save_photos(desk / "split" / "test", IMAGES[60:], LABELS[60:])
    robustlab("test", "mine.onnx", "--data", "split", *ON_PHOTOS[2:])
    assert scores_in(RUN)["mine", "clean"][1] == 30


@pytest.mark.parametrize("name", ["site/test", "site_test", "site/test/.."])
def test_a_test_set_stays_out_of_training_when_sets_are_combined(desk, name):
    save_photos(desk / name.removesuffix("/.."), 255 - IMAGES[:30], LABELS[:30])
    dataset = opened(desk / "photos", (desk / name).resolve())
    assert set(dataset.splits[dataset.sources == 1]) == {Split.TEST}


@pytest.mark.parametrize("command", [["test", "{}", "{}"], ["run", "--models", "{},{}"]])
def test_namesakes_get_distinct_names(robustlab, desk, command):
    for version in "v1", "v2":
        save_model(desk / version / "model.onnx")
    words = " ".join(command).format("v1/model.onnx", "v2/model.onnx").split()
    robustlab(*words, *ON_PHOTOS)
    assert [model.name for model in open_run(RUN).models] == ["v1/model", "v2/model"]


def test_photos_of_mixed_shapes_are_cropped_as_pillow_crops_them(robustlab, desk):
    photos = widened(IMAGES)
    save_photos(desk / "wide", photos)
    robustlab("test", "mine.onnx", "--data", "wide", "--resize", "crop", *ON_PHOTOS[2:])
    fitted = [PIL.ImageOps.fit(PIL.Image.fromarray(p), (12, 12), PIL.Image.BOX) for p in photos]
    right = int((own_labels("mine.onnx", np.array(fitted)) == LABELS).sum())
    assert right > 80 and scores_in(RUN)["mine", "clean"] == (right, 90)
    rows = robustlab("predict", "run", "wide", "--model", "mine").out.splitlines()[1:]
    assert sum(row.split("/")[0] == row.split(",")[1] for row in rows) == right
    robustlab("report", "run", "--out", "report.html", "--section", "mistakes")


def test_a_clean_photo_is_resized_once_as_in_the_models_own_use(robustlab, desk):
    large = IMAGES[:30].repeat(30, axis=1).repeat(30, axis=2)
    large[:, 15::30, 15::30] = IMAGES[:30].swapaxes(1, 2)
    save_photos(desk / "large", large, LABELS[:30])
    table = 'path = "mine.onnx", interpolation = "nearest", class_order = "natural"'
    Path("s.toml").write_text(f'data = "large"\n[[models]]\nname = "m"\nfile = {{ {table} }}')
    robustlab("run", "s.toml", "--test", "clean", "--out", "run")
    right = own_labels("mine.onnx", np.ascontiguousarray(large[:, 15::30, 15::30])) == LABELS[:30]
    assert scores_in(RUN)["m", "clean"][0] == right.sum() < 15


def test_a_model_that_joins_a_run_gets_real_photos_as_the_others_did(robustlab, desk):
    save_photos(desk / "wide", widened(IMAGES))
    robustlab("run", "--models", "naive-bayes", "--data", "wide", "--test", "clean", *ON_PHOTOS[2:])
    before = scores_in(RUN)
    said = robustlab("extend", "run", "--models", "mine.onnx", "--resize", "crop").err
    assert "scored again" not in said and not (RUN / "earlier").exists()
    assert scores_in(RUN)["naive-bayes", "clean"] == before["naive-bayes", "clean"]
    assert scores_in(RUN)["mine", "clean"][0] >= 0.9 * before["naive-bayes", "clean"][1]


def test_a_prediction_outside_the_datas_classes_is_wrong(robustlab, desk):
    labels = np.where(LABELS == 2, 0, LABELS)
    keep = (LABELS < 2) | (np.arange(90) < 9)
    save_photos(desk / "two", IMAGES[keep], labels[keep])
    (desk / "labels.txt").write_text("0 Across\n1 Down\n2 ring\n")
    robustlab("test", "mine.onnx", "--data", "two", *ON_PHOTOS[2:])
    results = Results(open_run(RUN))
    own = confusion_matrix(labels[keep], own_labels("mine.onnx", IMAGES[keep]))[:2]
    assert own[0, 2] and confusion(results, "mine", CLEAN).tolist() == own.tolist()
    assert "ring" in robustlab("predict", "run", "photos/ring", "--model", "mine").out
    robustlab("figures", "run", "--out", "figures", "--format", "csv")


def test_a_question_leaves_nothing_behind_and_its_answer_settles_it(robustlab, desk, home):
    save_model(desk / "mine.onnx", (LABELS + 1) % 3)
    assert "--classes" in robustlab("test", "mine.onnx", *ON_PHOTOS[:4], status=2).err
    assert not list(home.glob("runs/*"))
    Path("order.txt").write_text("ring\nacross\ndown\n")
    robustlab("test", "mine.onnx", *ON_PHOTOS, "--classes", "order.txt")
    assert scores_in(RUN)["mine", "clean"][0] > 80


def test_the_gate_stops_a_worse_model(robustlab, desk):
    save_model(desk / "worse.onnx", np.where(np.arange(90) < 86, LABELS.clip(max=1), LABELS[::-1]))
    Path("order.txt").write_text("across\ndown\nring\n")
    rules = ("--require", "no-worse", "--require", "invert >= 0", "--classes", "order.txt")
    outputs = ("--json", "--junit", "gate.xml")
    said = robustlab("test", "mine.onnx", "worse.onnx", *ON_PHOTOS, *rules, *outputs, status=1)
    verdict = json.loads(said.out)
    assert verdict == json.loads((RUN / "verdict.json").read_text("utf-8"))
    assert {each["model"] for each in verdict["regressions"]} == {"worse"}
    cases = ElementTree.parse("gate.xml").findall(".//testcase")
    failed = {
        (case.get("classname"), case.get("name"))
        for case in cases
        if case.find("failure") is not None
    }
    assert len(cases) == 4 and ("worse", "no-worse on clean images") in failed
    assert ("mine", "invert") in scores_in(RUN)
    said = robustlab("test", "worse.onnx", "mine.onnx", *ON_PHOTOS[:4], *rules).out
    assert "Where mine and worse disagree" in said


@pytest.mark.parametrize(
    ("rule", "status"),
    [
        ("clean>=80", 0),
        ("mean>=99.9", 1),
        ("clean>=0.9", 2),
        ("clean", 2),
        ("no-worse", 2),
        ("fgo@1>=5", 2),
    ],
)
def test_a_broken_rule_is_not_a_mistake(robustlab, rule, status):
    robustlab("test", "mine.onnx", *ON_PHOTOS, "--test", "invert", "--require", rule, status=status)


def test_a_function_and_onnx_need_no_tensorflow_and_score_alike(desk):
    (desk / "script.py").write_text(SCRIPT)
    code = (
        "import sys, atexit; from robustlab import cli;"
        "heavy = {'keras', 'tensorflow'};"
        "atexit.register(lambda: print(heavy & set(sys.modules), file=sys.stderr));"
        "cli.main(None, sys.argv[1:])"
    )
    words = ["test", "mine.onnx", "script.py:predict", *ON_PHOTOS, "--json"]
    done = subprocess.run([sys.executable, "-c", code, *words], capture_output=True, text=True)
    assert done.returncode == 0 and done.stderr.endswith("set()\n"), done.stderr
    assert json.loads(done.stdout)["metric"] == "accuracy"
    scores = scores_in(RUN)
    for condition in "clean", "gaussian-noise=200":
        assert scores["mine", condition] == scores["script.py:predict", condition]


def test_code_never_runs_from_a_run_or_a_study_file(robustlab, desk):
    (desk / "script.py").write_text(f"open('ran', 'a').write('x')\n{SCRIPT}")
    robustlab("test", "script.py:predict", *ON_PHOTOS)
    Path("s.toml").write_text(
        'data = "photos"\n[[models]]\nname = "f"\nfunction = "script.py:predict"'
    )
    for words in (
        ("extend", "run", "--test", "invert"),
        ("predict", "run", "photos", "--model", "script.py:predict"),
        ("run", "s.toml"),
    ):
        assert "never runs from" in robustlab(*words, status=2).err
    assert Path("ran").read_text() == "x"
    assert (
        "Choose another folder" in robustlab("test", "script.py:predict", *ON_PHOTOS, status=2).err
    )


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("def predict(x): raise KeyError('weights')", "KeyError (script.py, line 1): 'weights'"),
        ("def predict(x): return [[0.5, 0.5, 0]]", "shape (1, 3)"),
        ("def predict(x): pass", "NoneType"),
        ("def predict(x): return [[float('nan')] * 3] * len(x)", "not numbers"),
        ("def predict(x): return [[0.5, 0.5]] * len(x)", "3"),
        ("import absent_library", "ModuleNotFoundError"),
        ("def other(x): pass", "nothing called 'predict'"),
    ],
)
def test_a_bad_function_is_explained_and_writes_nothing(robustlab, desk, script, cause):
    (desk / "script.py").write_text(script)
    said = robustlab("test", "script.py:predict", *ON_PHOTOS, status=2).err.split("Error: ", 1)[1]
    assert cause in said and "script.py" in said
    assert not RUN.exists()


def test_a_benchmarks_arrays_serve_as_the_tests(robustlab, desk):
    np.savez("clean.npz", x_train=IMAGES | 1, y_train=LABELS, x_test=IMAGES, y_test=LABELS)
    (desk / "shapes-C").mkdir()
    severities = [
        np.where(np.arange(90)[:, None, None, None] < 15 * n, IMAGES.swapaxes(1, 2), IMAGES)
        for n in range(5)
    ]
    np.save("shapes-C/jpeg_compression.npy", np.concatenate(severities))
    np.save("shapes-C/labels.npy", np.tile(LABELS, 5))
    robustlab("test", "mine.onnx", "--data", "clean.npz", "--benchmark", "shapes-C", "--out", "run")
    expected = [int((own_labels("mine.onnx", each) == LABELS).sum()) for each in severities]
    assert [scores_in(RUN)["mine", f"jpeg@{n}"][0] for n in range(1, 6)] == expected
    assert len(scores_in(RUN)) == 6 and len(set(expected)) == 5
    said = robustlab("test", "mine.onnx", "--data", "photos", "--benchmark", "shapes-C", status=2)
    assert "original order" in said.err


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [("labels.txt", "down\nacross\nring", "has changed"), ("mine.onnx", "junk", "damaged")],
)
def test_a_gate_never_passes_on_the_scores_of_an_earlier_model(robustlab, file, content, cause):
    Path("labels.txt").write_text("across\ndown\nring")
    command = ("test", "mine.onnx", *ON_PHOTOS, "--require", "clean>=80")
    for _ in range(2):
        robustlab(*command)
    Path(file).write_text(content)
    assert cause in robustlab(*command, status=2).err


def test_a_function_that_fails_part_way_can_be_mended_and_carried_on(robustlab, desk):
    fails = SCRIPT.replace("    print", "    assert images.mean() < 200\n    print")
    command = ("test", "mine.onnx", "script.py:predict", *ON_PHOTOS, "--test", "invert")
    (desk / "script.py").write_text(fails)
    assert "repeat the command" in robustlab(*command, status=2).err
    (desk / "script.py").write_text(SCRIPT)
    robustlab(*command)
    robustlab("extend", "run", "--test", "fog@1", status=2)
    assert open_run(RUN).is_complete


def test_averaging_over_rotations_keeps_a_photos_detail(robustlab, desk):
    """Stripes one pixel wide, which the working size would blur away, against plain grey."""
    photos = (
        np.full((20, 128, 128, 3), 127, np.uint8) + np.arange(20, dtype="u1")[:, None, None, None]
    )
    photos[::2, ::2] -= 100
    photos[::2, 1::2] += 100
    save_photos(desk / "fine", photos, np.arange(20) % 2, ("a", "b"))
    nodes = [
        helper.make_node("ReduceMin", ["x"], ["low"], axes=[1, 2, 3], keepdims=0),
        helper.make_node("Sub", ["low", "middle"], ["y"]),
    ]
    save_graph("fine.onnx", nodes, {"middle": np.array(80)}, ["N", 128, 128, 3], 1)
    table = 'path = "fine.onnx", scaling = "0..255", channels = "rgb", class_order = "natural"'
    Path("s.toml").write_text(
        f'data = "fine"\n[[models]]\nname = "m"\naverage_turns = true\nfile = {{ {table} }}'
    )
    robustlab("run", "s.toml", "--test", "clean", "--out", "run")
    assert scores_in(RUN)["m", "clean"] == (20, 20)
