import json
import pickle
from zipfile import ZipFile

import h5py
import numpy as np
import onnx
import pytest
from onnx import helper

from robustlab.errors import RobustLabError
from robustlab.models.files.vetting import check_model_file
from robustlab.progress import Progress
from tests.models.outside_models import import_keras, save_graph


@pytest.fixture(scope="module")
def keras():
    return import_keras()


@pytest.fixture
def keras_file(keras, tmp_path):
    layers = [keras.Input((12, 16, 3)), keras.layers.Flatten(), keras.layers.Dense(4)]
    keras.Sequential(layers).save(tmp_path / "model.keras")
    return tmp_path / "model.keras"


@pytest.fixture
def onnx_file(tmp_path):
    nodes = [
        helper.make_node("Flatten", ["x"], ["r"]),
        helper.make_node("MatMul", ["r", "k"], ["y"]),
    ]
    return save_graph(tmp_path / "model.onnx", nodes, {"k": np.ones((576, 4))}, [1, 3, 12, 16], 4)


def replace_member(path, name, change):
    with ZipFile(path) as archive:
        members = {each: archive.read(each) for each in archive.namelist()}
    members[name] = change(members[name])
    with ZipFile(path, "w") as archive:
        for each, content in members.items():
            archive.writestr(each, content)


def test_size_layout_and_classes_come_from_the_file(keras_file, onnx_file):
    for path, first in [(keras_file, False), (onnx_file, True)]:
        signature = check_model_file(path, classes=4).signature
        assert (signature.size, signature.channels_first) == ((12, 16), first)
        with pytest.raises(RobustLabError, match="tells 4 classes apart, but the data has 10"):
            check_model_file(path, classes=10)


@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.99])
def test_a_cut_off_file_is_damaged(keras_file, onnx_file, kept):
    for path in keras_file, onnx_file:
        path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
        with pytest.raises(RobustLabError, match="damaged"):
            check_model_file(path)


def test_changed_weights_fail_their_checksum(keras_file):
    content = bytearray(keras_file.read_bytes())
    content[-2000] ^= 1
    keras_file.write_bytes(content)
    with pytest.raises(RobustLabError, match="damaged"):
        check_model_file(keras_file)


def test_formats_that_run_code_are_refused_with_how_to_convert(tmp_path):
    for name in "old.h5", "old.keras":
        h5py.File(tmp_path / name, "w").close()
        with pytest.raises(RobustLabError, match=r"legacy HDF5.*load_model"):
            check_model_file(tmp_path / name)
    for name in "model.pkl", "renamed.onnx":
        (tmp_path / name).write_bytes(pickle.dumps({}))
    with ZipFile(tmp_path / "torch.bin", "w") as archive:
        archive.writestr("archive/data.pkl", pickle.dumps({}))
    for name in "model.pkl", "renamed.onnx", "torch.bin":
        with pytest.raises(RobustLabError, match=r"pickle.*torch\.onnx\.export"):
            check_model_file(tmp_path / name)


def test_what_is_no_model_file(tmp_path):
    with pytest.raises(RobustLabError, match="Cannot read"):
        check_model_file(tmp_path / "missing.keras")
    with pytest.raises(RobustLabError, match=r"not a \.keras or \.onnx file"):
        check_model_file(tmp_path)


@pytest.mark.parametrize(
    "change",
    [
        {"class_name": "TFSMLayer"},
        {"class_name": "TorchModuleWrapper"},
        {"class_name": "StringLookup"},
        {"module": "my_layers"},
        {"module": None},
        {"registered_name": "Custom>Dense"},
        {"config": {"activation": {"class_name": "function", "module": "builtins", "config": "f"}}},
        {"config": {"activation": {"class_name": "__lambda__", "config": {}}}},
    ],
    ids=str,
)
def test_only_built_in_layers_that_compute_are_accepted(keras_file, change):
    def edit(content):
        config = json.loads(content)
        config["config"]["layers"][-1] |= change
        return json.dumps(config)

    replace_member(keras_file, "config.json", edit)
    with pytest.raises(RobustLabError, match="built-in"):
        check_model_file(keras_file)


def test_nested_models_with_arithmetic_and_augmentation_run(keras, tmp_path):
    layers = keras.layers
    inner = keras.Sequential([layers.RandomFlip(), layers.Conv2D(4, 3, activation="gelu")])
    x = pixels = keras.Input((None, None, 3))
    x = layers.Activation(keras.activations.hard_swish)(inner(x[..., ::-1] / 127.5 - 1))
    network = keras.Model(pixels, layers.GlobalAveragePooling2D()(x))
    network.save(tmp_path / "m.keras")
    batch = np.random.default_rng(0).uniform(0, 255, (2, 9, 9, 3)).astype(np.float32)
    runtime = check_model_file(tmp_path / "m.keras").start(Progress())
    assert runtime(batch) == pytest.approx(network.predict_on_batch(batch))


def test_keras_weights_must_lie_inside_the_file(keras_file, tmp_path):
    def link_out(content):
        (tmp_path / "w.h5").write_bytes(content)
        with h5py.File(tmp_path / "w.h5", "r+") as file:
            file["elsewhere"] = h5py.ExternalLink(str(tmp_path / "other.h5"), "/")
        return (tmp_path / "w.h5").read_bytes()

    replace_member(keras_file, "model.weights.h5", link_out)
    with pytest.raises(RobustLabError, match="weights from other files"):
        check_model_file(keras_file).start(Progress())


def test_onnx_weights_must_lie_inside_the_file(onnx_file):
    onnx.save(onnx.load(onnx_file), onnx_file, save_as_external_data=True, location="model.data")
    with pytest.raises(RobustLabError, match="weights in another file"):
        check_model_file(onnx_file)


def test_a_custom_operator_is_found_inside_a_branch(tmp_path):
    branch = helper.make_graph([helper.make_node("Mine", ["x"], ["y"], domain="my")], "b", [], [])
    choice = helper.make_node("If", ["x"], ["y"], then_branch=branch, else_branch=branch)
    with pytest.raises(RobustLabError, match="custom operator 'Mine'"):
        check_model_file(save_graph(tmp_path / "m.onnx", [choice], {}, [1, 64], 2))


def test_input_that_is_no_image_is_refused(tmp_path):
    node = helper.make_node("Identity", ["x"], ["y"])
    with pytest.raises(RobustLabError, match="any × 5 × 8 × 8, not a batch of grey or RGB"):
        check_model_file(save_graph(tmp_path / "m.onnx", [node], {}, ["N", 5, 8, 8], 2))
