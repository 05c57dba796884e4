import json
import pickle
import re
import subprocess
import sys
from contextlib import chdir
from zipfile import ZipFile

import h5py
import numpy as np
import pytest
from onnx import helper

from robustlab.errors import RobustLabError
from robustlab.models.files.vetting import check_model_file
from robustlab.progress import Progress
from tests.models.outside_models import import_keras, save_graph, save_small_onnx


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
    return save_small_onnx(tmp_path / "model.onnx")


@pytest.fixture
def h5_file(keras, keras_file):
    keras.saving.load_model(keras_file).save(keras_file.with_suffix(".h5"))
    return keras_file.with_suffix(".h5")


def follow_advice(path, **names):
    """Run the Python that the refusal of `path` gives, and open the model that it writes."""
    with pytest.raises(RobustLabError) as refusal:
        check_model_file(path)
    (code,) = re.findall("`(.*?)`", str(refusal.value))
    with chdir(path.parent):
        exec(code, names)
    return check_model_file(path.parent / re.search(r"'(model\.\w+)'", code)[1])


def replace_member(path, name, change):
    with ZipFile(path) as archive:
        members = {each: archive.read(each) for each in archive.namelist()}
    members[name] = change(members[name])
    with ZipFile(path, "w") as archive:
        for each, content in members.items():
            archive.writestr(each, content)


def test_size_layout_and_classes_come_from_the_file(keras_file, h5_file, onnx_file):
    for path, first in [(keras_file, False), (h5_file, False), (onnx_file, True)]:
        signature = check_model_file(path).signature
        assert (signature.size, signature.channels_first, signature.outputs) == ((12, 16), first, 4)


def test_the_format_is_told_by_content_and_a_copy_is_the_same(keras_file, h5_file, onnx_file):
    for path in keras_file, h5_file, onnx_file:
        file = check_model_file(path.rename(path.with_name("download.bin")))
        copy = file.save(path.parent / "run")
        assert (copy.name, file.uses_keras) == (path.name, path != onnx_file)
        assert check_model_file(copy).digest == file.digest


def test_vetting_imports_no_keras(keras_file, h5_file, onnx_file):
    program = f"""
import sys
from robustlab.models.files.vetting import check_model_file
for path in {[str(keras_file), str(h5_file), str(onnx_file)]}:
    check_model_file(path)
print(sys.modules.keys() & {{"tensorflow", "keras"}})
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_a_folder_stands_for_its_one_model(onnx_file, tmp_path):
    for name in "model.safetensors", "._model.onnx":
        (tmp_path / name).touch()
    assert check_model_file(tmp_path).name == "model.onnx"
    save_small_onnx(tmp_path / "other.onnx")
    with pytest.raises(RobustLabError, match=r"2 model files \(model.onnx, other.onnx\)"):
        check_model_file(tmp_path)


@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.99])
def test_a_cut_off_file_is_damaged(keras_file, h5_file, onnx_file, kept):
    for path in keras_file, h5_file, onnx_file:
        path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
        with pytest.raises(RobustLabError, match="damaged"):
            check_model_file(path)


def test_changed_weights_fail_their_checksum(keras_file):
    content = bytearray(keras_file.read_bytes())
    content[-2000] ^= 1
    keras_file.write_bytes(content)
    with pytest.raises(RobustLabError, match="damaged"):
        check_model_file(keras_file)


@pytest.mark.parametrize(
    "refused", ["saved", "saved/saved_model.pb", "lambda.keras", "m.weights.h5"]
)
def test_the_advice_in_a_refusal_works(keras, tmp_path, refused):
    layers = [keras.layers.Flatten(), keras.layers.Dense(3)]
    if "lambda" in refused:
        layers.append(keras.layers.Lambda(lambda x: x * 2))
    model = keras.Sequential([keras.Input((4, 4, 1)), *layers])
    if "saved" in refused:
        model.export(tmp_path / "saved", verbose=False)
    else:
        (model.save_weights if "weights" in refused else model.save)(tmp_path / refused)
    batch = np.random.default_rng(0).uniform(size=(2, 4, 4, 1)).astype(np.float32)
    runtime = follow_advice(tmp_path / refused, model=model).start(Progress())
    assert runtime(batch) == pytest.approx(np.array(model(batch)), abs=1e-5)


def test_pickles_are_refused_with_how_to_convert(tmp_path):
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
    with pytest.raises(RobustLabError, match=r"holds no \.keras"):
        check_model_file(tmp_path)
    with h5py.File(tmp_path / "data.h5", "w") as file, ZipFile(tmp_path / "m.zip", "w") as archive:
        file["images"] = np.zeros(4)
        archive.writestr("keras_model.h5", "")
    (tmp_path / "m.onnx").write_text("version https://git-lfs.github.com/spec/v1")
    (tmp_path / "m.safetensors").touch()
    causes = {"data.h5": "is not a", "m.zip": "Unpack it", "m.onnx": "git lfs pull"}
    for name, cause in (causes | {"m.safetensors": "no architecture"}).items():
        with pytest.raises(RobustLabError, match=cause):
            check_model_file(tmp_path / name)


@pytest.mark.parametrize(
    "change",
    [
        {"class_name": "TFSMLayer"},
        {"class_name": "TorchModuleWrapper"},
        {"class_name": "StringLookup"},
        {"module": "my_layers"},
        {"module": None},
        {"module": "keras.initializers", "class_name": "TFSMLayer"},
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


def test_keras_weights_must_lie_inside_the_file(keras_file, tmp_path):
    def link_out(content):
        (tmp_path / "w.h5").write_bytes(content)
        with h5py.File(tmp_path / "w.h5", "r+") as file:
            file["elsewhere"] = h5py.ExternalLink(str(tmp_path / "other.h5"), "/")
        return (tmp_path / "w.h5").read_bytes()

    replace_member(keras_file, "model.weights.h5", link_out)
    with pytest.raises(RobustLabError, match="weights from other files"):
        check_model_file(keras_file)


def test_input_that_is_no_image_is_refused(tmp_path):
    node = helper.make_node("Identity", ["x"], ["y"])
    with pytest.raises(RobustLabError, match="any × 5 × 8 × 8, not a batch of grey or RGB"):
        check_model_file(save_graph(tmp_path / "m.onnx", [node], {}, ["N", 5, 8, 8], 2))
