import numpy as np
import onnx
import PIL.Image
import pytest
from onnx import TensorProto, helper, numpy_helper

from robustlab.data import DataRequest, open_dataset
from robustlab.progress import Progress
from robustlab.study import example_folder, list_runs, open_run
from tests.ui.driving import choose, click, drop, pick, saved_run, visit
from ui import dialogs
from ui.widgets.reading_dialog import ReadingDialog


def nearest_mean_model(data, path):
    """An ONNX classifier of pixels on 0-1."""
    dataset = open_dataset(DataRequest(paths=(str(data),)), Progress())
    rows = dataset.images.reshape(len(dataset), -1) / 255
    means = np.stack([rows[dataset.labels == label].mean(axis=0) for label in range(3)])
    weights = {"w": means.T, "b": -(means**2).sum(axis=1) / 2}
    graph = helper.make_graph(
        [
            helper.make_node("Flatten", ["x"], ["f"]),
            helper.make_node("Gemm", ["f", "w", "b"], ["y"]),
        ],
        "nearest-mean",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [None, 16, 16, 1])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, [None, 3])],
        [numpy_helper.from_array(array.astype("f"), name) for name, array in weights.items()],
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), path
    )
    return path


def test_a_dropped_model_joins_the_run_and_its_reading_can_be_overridden(
    window, state, shapes, tmp_path, settle
):
    state.runs.show(saved_run(shapes))
    drop(window, nearest_mean_model(shapes, tmp_path / "theirs.onnx"))
    settle()
    assert state.runs.current.model("theirs").record.notes[0] in window.banner.label.text()
    click(window.banner.button)
    dialog = window.findChild(ReadingDialog)
    choose(dialog.scaling, "0..1")
    click(dialog.add)
    settle()
    assert state.runs.current.model("theirs (0..1)").recipe.file.scaling == "0..1"


@pytest.mark.parametrize(("name", "cause"), [("theirs.onnx", "10"), ("theirs.pkl", "pickle")])
def test_a_model_that_does_not_fit_is_refused_and_leaves_no_copy(
    window, state, shapes, tmp_path, settle, messages, name, cause
):
    state.runs.show(open_run(example_folder()))
    nearest_mean_model(shapes, tmp_path / "theirs.onnx")
    (tmp_path / "theirs.pkl").write_bytes(b"\x80\x04N.")
    drop(window, tmp_path / name)
    settle()
    assert name in messages[-1].text and cause in messages[-1].text
    assert all(listed.is_example for listed in list_runs())


def test_a_network_is_exported_from_the_menu(
    window, state, tmp_path, settle, messages, monkeypatch
):
    state.runs.show(open_run(example_folder()))
    monkeypatch.setattr(dialogs, "save_file", lambda _, __, name, ___: tmp_path / name)
    pick(window.menus.models, "mixed")
    settle()
    assert messages[-1].kind == "info" and (tmp_path / "mixed.keras").stat().st_size > 10_000


def test_few_photos_get_the_pretrained_network_recommended_and_a_question_before_downloading(
    window, state, tmp_path, settle, monkeypatch
):
    random = np.random.default_rng(0)
    for number in range(20):
        (folder := tmp_path / "photos" / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        photo = random.integers(0, 256, (40, 40, 3), np.uint8)
        PIL.Image.fromarray(photo).save(folder / f"{number}.png")
    drop(window, tmp_path / "photos")
    settle()
    page, started = visit(window, "train"), []
    monkeypatch.setattr(state.trainer, "start", lambda study, _: started.append(study))
    click(page.tabs["Models"].advice.button)
    state.draft.edit(training={"backbone": "nobody/not-cached"})
    settle()
    assert state.draft.dataset.shape == (224, 224, 3) and page.tabs["Models"].advice.isHidden()
    monkeypatch.setattr(dialogs, "open_folder", lambda *_: tmp_path)
    for answer in (None, "Use a folder…"):
        monkeypatch.setattr(dialogs, "choose", lambda *_, answer=answer: answer)
        click(page.train)
    [study] = started
    assert (study.training.backbone, study.data.size) == (str(tmp_path), (224, 224))
