import json
import subprocess
import sys
from zipfile import ZipFile

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from robustlab.errors import RobustLabError
from robustlab.models.files.vetting import check_model_file
from robustlab.progress import Progress
from tests.models.outside_models import import_keras, save_tflite

IMAGES = np.random.default_rng(0).uniform(size=(20, 8, 10, 3)).astype(np.float32)


@pytest.fixture(scope="module")
def network():
    keras = import_keras()
    keras.utils.set_random_seed(0)
    layers = keras.layers
    stack = [layers.Conv2D(4, 3, activation="relu"), layers.Flatten(), layers.Dense(3)]
    return keras.Sequential([keras.Input((8, 10, 3)), *stack])


@pytest.fixture(scope="module")
def plain(network, tmp_path_factory):
    return save_tflite(tmp_path_factory.mktemp("tflite") / "model.tflite", network)


def edited(source, target, change):
    model = schema.ModelT.InitFromPackedBuf(source.read_bytes())
    change(model)
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    target.write_bytes(builder.Output())
    return target


def description(mean, deviation, labels):
    """TFLite's metadata with one normalisation and one label file. Keys are field numbers."""
    builder = flatbuffers.Builder()

    def table(offsets, small=()):
        builder.StartObject(8)
        for field, offset in offsets.items():
            builder.PrependUOffsetTRelativeSlot(field, offset, 0)
        for field, value in dict(small).items():
            builder.PrependUint8Slot(field, value, 0)
        return builder.EndObject()

    def list_of(item):
        builder.StartVector(4, 1, 4)
        builder.PrependUOffsetTRelative(item)
        return builder.EndVector()

    vectors = [builder.CreateNumpyVector(np.float32([each])) for each in (mean, deviation)]
    image = table({4: list_of(table({1: table(dict(enumerate(vectors)))}, {0: 1}))})
    scores = table({6: list_of(table({0: builder.CreateString(labels)}, {2: 2}))})
    builder.Finish(table({3: list_of(table({2: list_of(image), 3: list_of(scores)}))}), b"M001")
    return np.frombuffer(builder.Output(), np.uint8)


def test_a_float_model_scores_as_its_original(network, plain):
    file = check_model_file(plain)
    assert (file.signature.size, file.signature.outputs, file.metadata.scaling) == (
        (8, 10),
        3,
        None,
    )
    assert file.start(Progress())(IMAGES) == pytest.approx(np.array(network(IMAGES)), abs=1e-5)


@pytest.mark.parametrize(
    ("dtype", "low", "high", "scaling"),
    [
        ("int8", 0, 255, ((0,), (1 / 255,))),
        ("uint8", -1, 1, ((0.5,), (0.5,))),
        (None, 0, 1, ((0,), (1,))),
        ("int8", -0.4, 2.8, None),
    ],
)
def test_a_quantised_model_takes_and_gives_floats(network, tmp_path, dtype, low, high, scaling):
    inputs = low + IMAGES * (high - low)
    file = check_model_file(save_tflite(tmp_path / "m.tflite", network, inputs, dtype))
    assert file.signature.dtype == "float32"
    assert (file.metadata.scaling and file.metadata.scaling.value) == scaling
    expected = np.array(network(inputs), float)
    assert file.start(Progress())(inputs) == pytest.approx(expected, abs=0.03 * np.ptp(expected))


def test_embedded_labels_and_normalisation_are_read(plain, tmp_path):
    def describe(model):
        model.buffers.append(schema.BufferT(data=description(127.5, 127.5, "names.txt")))
        model.metadata.append(schema.MetadataT("TFLITE_METADATA", len(model.buffers) - 1))

    path = edited(plain, tmp_path / "m.tflite", describe)
    with ZipFile(path, "a") as archive:
        archive.writestr("names.txt", "rose\ndaisy\ntulip\n")
    file = check_model_file(path)
    assert file.metadata.classes.value == ("rose", "daisy", "tulip")
    assert file.metadata.scaling.value == ((0.5,), (0.5,))
    assert file.start(Progress())(IMAGES).shape == (20, 3)


def test_ultralytics_packs_its_metadata_as_json(plain, tmp_path):
    (path := tmp_path / "m.tflite").write_bytes(plain.read_bytes())
    packed = {"task": "classify", "imgsz": [8, 10], "names": dict(enumerate("cab"))}
    with ZipFile(path, "a") as archive:
        archive.writestr("metadata.json", json.dumps(packed))
    assert check_model_file(path).metadata.classes.value == ("c", "a", "b")


def test_damaged_metadata_does_not_stop_the_model(plain, tmp_path):
    (path := tmp_path / "m.tflite").write_bytes(plain.read_bytes())
    with ZipFile(path, "a") as archive:
        archive.writestr("metadata.json", "{")
    assert "damaged" in check_model_file(path).metadata.remarks[0]


def test_a_custom_operator_is_refused(plain, tmp_path):
    def customise(model):
        model.operatorCodes[0].customCode = "FlexReadFile"

    with pytest.raises(RobustLabError, match="custom operator 'FlexReadFile'"):
        check_model_file(edited(plain, tmp_path / "m.tflite", customise))


@pytest.mark.parametrize("kept", [0.001, 0.5, 0.99])
def test_a_cut_off_file_is_damaged(plain, tmp_path, kept):
    content = plain.read_bytes()
    (tmp_path / "m.tflite").write_bytes(content[: int(len(content) * kept)])
    with pytest.raises(RobustLabError, match="damaged"):
        check_model_file(tmp_path / "m.tflite")


def test_it_runs_quietly_and_without_tensorflow(plain):
    program = f"""
import sys, numpy
from robustlab.models.files.vetting import check_model_file
from robustlab.progress import Progress
check_model_file({str(plain)!r}).start(Progress())(numpy.zeros((2, 8, 10, 3), "float32"))
print(sys.modules.keys() & {{"tensorflow", "keras"}})
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("set()\n", "")
