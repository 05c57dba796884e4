import json
from io import BytesIO
from zipfile import ZipFile

import h5py
import numpy as np
import pytest

from robustlab.errors import RobustLabError
from robustlab.models.files.vetting import check_model_file
from robustlab.progress import Progress
from tests.models.outside_models import import_keras

RANDOM = np.random.default_rng(0)
BATCH = RANDOM.uniform(0, 255, (2, 32, 32, 3)).astype(np.float32)
DEPTHWISE, KERNEL = RANDOM.normal(size=(1, 1, 3, 1)), RANDOM.normal(size=(3, 4))
GAMMA, BETA, MEAN, VARIANCE = RANDOM.uniform(0.5, 2, (4, 3))


@pytest.fixture(scope="module")
def keras():
    return import_keras()


def scores(path):
    return check_model_file(path).start(Progress())(BATCH)


def layer(kind, name, calls=None, **config):
    node = {"class_name": kind, "config": {"name": name, "trainable": True} | config}
    return node if calls is None else node | {"name": name, "inbound_nodes": calls}


def graph(name, layers, calls=None, last_call=0):
    ends = {"input_layers": [[layers[0]["name"], 0, 0]]}
    ends["output_layers"] = [[layers[-1]["name"], last_call, 0]]
    return layer("Functional", name, calls, layers=layers, **ends)


def keras2_config(side=32, operation="math.truediv"):
    """As Keras 2 writes arithmetic, then a nested model with one layer frozen, then a head."""
    image = {"batch_input_shape": [None, side, side, 3], "dtype": "float32"}
    depthwise = {"kernel_size": [1, 1], "groups": 1, "use_bias": False, "trainable": False}
    base = [
        layer("InputLayer", "inner", [], **image),
        layer("DepthwiseConv2D", "conv/1", [[["inner", 0, 0, {}]]], **depthwise),
        layer("BatchNormalization", "norm", [[["conv/1", 0, 0, {}]]], axis=[3]),
        layer("Activation", "out_relu", [[["norm", 0, 0, {}]]], activation="hard_sigmoid"),
    ]
    layers = [
        layer("InputLayer", "image", [], **image),
        layer("RandomHeight", "stretch", [[["image", 0, 0, {}]]], factor=0.2),
        layer("TFOpLambda", "scale", [["stretch", 0, 0, {"y": 127.5}]], function=operation),
        graph("model1", base, [[["scale", 0, 0, {"training": False}]]]),
        layer("GlobalAveragePooling2D", "pool", [[["model1", 1, 0, {}]]]),
        layer("Dense", "dense_Dense1", [[["pool", 0, 0, {}]]], units=4, use_bias=False),
    ]
    return graph("whole", layers)


def save_keras2_hdf5(path, config):
    groups = {"model1": [GAMMA, BETA, DEPTHWISE, MEAN, VARIANCE], "dense_Dense1": [KERNEL]}
    with h5py.File(path, "w") as file:
        file.attrs.update(keras_version="2.4.0", model_config=json.dumps(config))
        for name, arrays in groups.items():
            group = file.create_group(f"model_weights/{name}")
            group.update({f"w/{index}:0": array for index, array in enumerate(arrays)})
            group.attrs["weight_names"] = [f"w/{index}:0" for index in range(len(arrays))]
    return path


def save_keras2_archive(path, config, layers="layers/", head="dense"):
    folders = {
        f"{layers}functional/{layers}depthwise_conv2d": [DEPTHWISE],
        f"{layers}functional/{layers}batch_normalization": [GAMMA, BETA, MEAN, VARIANCE],
        f"{layers}{head}": [KERNEL],
    }
    with h5py.File(weights := BytesIO(), "w") as file:
        for folder, arrays in folders.items():
            file.update({f"{folder}/vars/{index}": array for index, array in enumerate(arrays)})
    config = config | {"module": "tf_keras.src.engine.functional", "registered_name": "Functional"}
    with ZipFile(path, "w") as archive:
        archive.writestr("metadata.json", json.dumps({"keras_version": "2.15.0"}))
        archive.writestr("config.json", json.dumps(config))
        archive.writestr("model.weights.h5", weights.getvalue())
    return path


def test_keras2_files_compute_what_keras2_did(tmp_path):
    convolved = BATCH / 127.5 * DEPTHWISE.ravel()
    normal = (convolved - MEAN) / np.sqrt(VARIANCE + 1e-3) * GAMMA + BETA
    expected = np.clip(0.2 * normal + 0.5, 0, 1).mean(axis=(1, 2)) @ KERNEL
    for path in (
        save_keras2_hdf5(tmp_path / "m.h5", keras2_config()),
        save_keras2_archive(tmp_path / "m.keras", keras2_config()),
        save_keras2_archive(
            tmp_path / "w.keras", keras2_config(), "_layer_checkpoint_dependencies\\"
        ),
    ):
        file = check_model_file(path)
        assert file.start(Progress())(BATCH) == pytest.approx(expected, abs=1e-4)
        assert file.metadata.scaling.value == ((0,), (1 / 255,))
        found = file.first_normalisation()
        assert (found.mean, found.variance) == (pytest.approx(MEAN), pytest.approx(VARIANCE))
        assert found.activations(BATCH) == pytest.approx(convolved, abs=1e-4)


def test_a_layer_without_its_weights_is_not_left_random(tmp_path):
    with pytest.raises(RobustLabError, match="'dense_Dense1' needs 1 arrays"):
        scores(save_keras2_archive(tmp_path / "m.keras", keras2_config(), head="other"))


@pytest.mark.parametrize("kind", ["Lambda", "TFSMLayer", "MyLayer", "io.read_file"])
def test_an_h5_file_is_held_to_the_same_list(tmp_path, kind):
    config = keras2_config(operation=kind if "." in kind else "math.truediv")
    if "." not in kind:
        config["config"]["layers"][3]["config"]["layers"][1]["class_name"] = kind
    with pytest.raises(RobustLabError, match=f"{kind}.*built-in"):
        check_model_file(save_keras2_hdf5(tmp_path / "m.h5", config))


def test_h5_weights_must_lie_inside_the_file(tmp_path):
    path = save_keras2_hdf5(tmp_path / "m.h5", keras2_config())
    with h5py.File(path, "r+") as file:
        file.create_dataset("elsewhere", (4,), "u1", external=[(tmp_path / "other", 0, 4)])
    with pytest.raises(RobustLabError, match="weights from other files"):
        check_model_file(path)


def test_teachable_machine_is_known_by_its_names_and_size(tmp_path):
    (tmp_path / "labels.txt").write_text("0 d\n1 c\n2 b\n3 a\n")
    save_keras2_hdf5(tmp_path / "keras_model.h5", keras2_config(224, "math.subtract"))
    found = check_model_file(tmp_path).metadata
    assert (found.scaling.value, found.resize.value) == (((0.5,), (0.5,)), "crop")
    assert found.classes.value == ("d", "c", "b", "a")
    save_keras2_hdf5(tmp_path / "keras_model.h5", keras2_config(32, "math.subtract"))
    assert check_model_file(tmp_path).metadata.scaling is None


@pytest.mark.parametrize("suffix", ["keras", "h5"])
def test_nested_and_shared_models_with_arithmetic_run(keras, tmp_path, suffix):
    layers = keras.layers
    inner = keras.Sequential([layers.RandomFlip(), layers.Conv2D(4, 3, activation="gelu")])
    pixels = keras.Input((None, None, 3))
    x = inner(pixels[..., ::-1] / 127.5 - 1) + inner(pixels / 255)
    x = layers.Activation(keras.activations.hard_swish)(x)
    network = keras.Model(pixels, layers.GlobalAveragePooling2D()(x))
    network.save(path := tmp_path / f"m.{suffix}")
    assert scores(path) == pytest.approx(network.predict_on_batch(BATCH), abs=1e-5)


@pytest.mark.parametrize("suffix", ["keras", "h5"])
def test_the_applications_own_layers_run(keras, tmp_path, suffix):
    from keras.src.applications import convnext, inception_resnet_v2

    pixels = keras.Input((32, 32, 3))
    x = convnext.ConvNeXtBlock(3, drop_path_rate=0.1, layer_scale_init_value=0.5, name="b")(pixels)
    x = inception_resnet_v2.inception_resnet_block(x, 0.2, "block8", 1)
    network = keras.Model(pixels, keras.layers.GlobalAveragePooling2D()(x))
    network.save(path := tmp_path / f"m.{suffix}")
    assert scores(path) == pytest.approx(network.predict_on_batch(BATCH), rel=1e-4)


def test_an_application_runs_and_takes_raw_pixels(keras, tmp_path):
    network = keras.applications.MobileNetV3Small((32, 32, 3), weights=None, classes=3)
    network.layers[-3].bias.assign([1, 2, 3])
    network.save(path := tmp_path / "m.keras")
    assert scores(path) == pytest.approx(np.array(network(BATCH)), abs=1e-5)
    assert check_model_file(path).metadata.scaling.value == ((0,), (1 / 255,))


@pytest.mark.parametrize(("scale", "is_raw"), [(1 / 255, True), (1 / 127.5, True), (2.0, False)])
def test_only_a_rescaling_for_raw_pixels_states_the_scaling(keras, tmp_path, scale, is_raw):
    layers = keras.layers
    stack = [layers.RandomFlip(), layers.Rescaling(scale), layers.Flatten(), layers.Dense(2)]
    keras.Sequential([keras.Input((4, 4, 1)), *stack]).save(tmp_path / "m.keras")
    assert bool(check_model_file(tmp_path / "m.keras").metadata.scaling) == is_raw


@pytest.mark.parametrize(
    ("activation", "is_trained", "is_found"),
    [(None, True, True), ("relu", True, False), (None, False, False)],
)
def test_the_first_normalisation_is_trained_and_linearly_reached(
    keras, tmp_path, activation, is_trained, is_found
):
    layers, pixels = keras.layers, keras.Input((32, 32, 3))
    convolve, normalise = layers.Conv2D(3, 3, activation=activation), layers.BatchNormalization()
    inner = keras.Sequential([layers.RandomRotation(0.3), convolve, normalise])
    network = keras.Model(pixels, layers.GlobalAveragePooling2D()(inner(pixels / 255)))
    normalise.moving_mean.assign(MEAN * is_trained)
    network.save(tmp_path / "m.keras")
    found = check_model_file(tmp_path / "m.keras").first_normalisation()
    assert (found is not None) == is_found
    if found:
        assert found.activations(BATCH) == pytest.approx(np.array(convolve(BATCH / 255)), abs=1e-5)
