import numpy as np
import onnx
import pytest
from onnx import helper

from robustlab.errors import RobustLabError
from robustlab.models.files.vetting import check_model_file
from robustlab.progress import Progress
from tests.models.outside_models import save_graph, save_small_onnx

BATCH = np.random.default_rng(0).uniform(size=(1, 3, 12, 16)).astype(np.float32)


def scores(path, batch=BATCH):
    return check_model_file(path).start(Progress())(batch)


@pytest.fixture
def split_model(tmp_path):
    """With its weights in a second file, and whole.onnx one folder up."""
    path = tmp_path / "export" / "net.onnx"
    path.parent.mkdir()
    model = onnx.load(save_small_onnx(tmp_path / "whole.onnx"))
    onnx.save(model, path, save_as_external_data=True, location="net.onnx.data")
    return path


def save_convolution(path, shape, before=(), after=()):
    """`before` leads from x to `in`, and `after` from `out` to `normal`."""
    random = np.random.default_rng(0)
    nodes = [
        *(before or [helper.make_node("Identity", ["x"], ["in"])]),
        helper.make_node("Conv", ["in", "k"], ["out"]),
        *(after or [helper.make_node("Identity", ["out"], ["normal"])]),
        helper.make_node("Add", ["normal", "normal"], ["twice"]),
        helper.make_node("GlobalAveragePool", ["twice"], ["pooled"]),
        helper.make_node("Flatten", ["pooled"], ["rows"]),
        helper.make_node("Gemm", ["rows", "w", "mean"], ["y"]),
    ]
    arrays = {"k": random.normal(size=(4, 3, 1, 1)), "w": random.normal(size=(4, 4))}
    arrays |= {"mean": np.arange(4), "variance": np.arange(1, 5), "two": np.array(2)}
    return save_graph(path, nodes, arrays, shape, 4), arrays


def test_weights_beside_the_model_are_saved_into_it(split_model, tmp_path):
    file = check_model_file(split_model)
    copy = file.save(tmp_path / "run")
    assert list(copy.parent.iterdir()) == [tmp_path / "run" / "model.onnx"]
    assert check_model_file(copy).digest == file.digest
    assert scores(copy) == pytest.approx(scores(tmp_path / "whole.onnx"))
    weights = split_model.with_name("net.onnx.data")
    weights.write_bytes(weights.read_bytes()[::-1])
    assert check_model_file(split_model).digest != file.digest


@pytest.mark.parametrize("way", ["up", "absolute", "link", "linked folder", "backslash"])
def test_weights_outside_the_folder_are_refused(split_model, tmp_path, way):
    outside = split_model.with_name("net.onnx.data").rename(tmp_path / "outside")
    if "link" in way:
        split_model.with_name("link").symlink_to(outside if way == "link" else tmp_path)
    model = onnx.load(split_model, load_external_data=False)
    model.graph.initializer[0].external_data[0].value = {
        "up": "../outside",
        "absolute": str(outside),
        "link": "link",
        "linked folder": "link/outside",
        "backslash": "..\\outside",
    }[way]
    split_model.write_bytes(model.SerializeToString())
    with pytest.raises(RobustLabError, match="leads out of the model's folder"):
        check_model_file(split_model)


def test_a_model_and_weights_linked_into_one_cache_open(split_model, tmp_path):
    (tmp_path / "snapshot").mkdir()
    for path in split_model.parent.iterdir():
        (tmp_path / "snapshot" / path.name).symlink_to(path)
    assert scores(tmp_path / "snapshot") == pytest.approx(scores(split_model))


def test_a_short_or_missing_weights_file_is_named(split_model):
    weights = split_model.with_name("net.onnx.data")
    weights.write_bytes(weights.read_bytes()[:-1])
    with pytest.raises(RobustLabError, match=r"'net\.onnx\.data', which is incomplete"):
        check_model_file(split_model)
    weights.unlink()
    with pytest.raises(RobustLabError, match=r"'net\.onnx\.data', which is missing"):
        check_model_file(split_model)


def test_the_first_convolution_tells_which_free_axis_holds_the_channels(tmp_path):
    first, _ = save_convolution(tmp_path / "first.onnx", list("abcd"))
    assert check_model_file(first).signature.axes == (3, None, None)
    moved = [helper.make_node("Transpose", ["x"], ["in"], perm=[0, 3, 1, 2])]
    last, _ = save_convolution(tmp_path / "last.onnx", list("abcd"), moved)
    assert check_model_file(last).signature.axes == (None, None, 3)


@pytest.mark.parametrize("form", ["QOperator", "QDQ", "dynamic"])
def test_quantised_models_score_as_in_onnxruntime(tmp_path, form):
    from onnxruntime import InferenceSession, quantization

    original, _ = save_convolution(tmp_path / "float.onnx", list("abcd"))
    path, unsigned = tmp_path / "quantised.onnx", quantization.QuantType.QUInt8
    if form == "dynamic":
        quantization.quantize_dynamic(original, path, weight_type=unsigned)
    else:
        feeds = iter([{"x": BATCH}])

        class Reader(quantization.CalibrationDataReader):
            def get_next(self):
                return next(feeds, None)

        quantization.quantize_static(
            original, path, Reader(), quantization.QuantFormat[form], activation_type=unsigned
        )
    assert check_model_file(path).signature.axes == (3, None, None)
    assert scores(path) == pytest.approx(InferenceSession(path).run(None, {"x": BATCH})[0])


def test_a_zipmap_gives_scores_and_class_names(tmp_path):
    plain = save_small_onnx(tmp_path / "plain.onnx", outputs=3)
    model, names = onnx.load(plain), ("glass", "paper", "métal")
    model.graph.node.append(
        helper.make_node("ZipMap", ["y"], ["maps"], domain="ai.onnx.ml", classlabels_strings=names)
    )
    one = helper.make_map_type_proto(onnx.TensorProto.STRING, helper.make_tensor_type_proto(1, []))
    model.graph.output[0].CopyFrom(
        helper.make_value_info("maps", helper.make_sequence_type_proto(one))
    )
    model.opset_import.append(helper.make_opsetid("ai.onnx.ml", 1))
    onnx.save(model, tmp_path / "maps.onnx")
    assert check_model_file(tmp_path / "maps.onnx").metadata.classes.value == names
    assert scores(tmp_path / "maps.onnx") == pytest.approx(scores(plain))


def test_a_label_that_contradicts_the_scores_is_the_prediction(tmp_path):
    model = onnx.load(save_small_onnx(tmp_path / "plain.onnx", outputs=3))
    graph = model.graph
    graph.initializer.append(onnx.numpy_helper.from_array(np.array([3, 5, 8]), "classes"))
    graph.node.extend(
        [
            helper.make_node("Neg", ["y"], ["votes"]),
            helper.make_node("ArgMax", ["votes"], ["best"], axis=1),
            helper.make_node(
                "ArrayFeatureExtractor", ["classes", "best"], ["label"], domain="ai.onnx.ml"
            ),
        ]
    )
    graph.output.append(helper.make_tensor_value_info("label", onnx.TensorProto.INT64, None))
    model.opset_import.append(helper.make_opsetid("ai.onnx.ml", 1))
    onnx.save(model, tmp_path / "svm.onnx")
    assert check_model_file(tmp_path / "svm.onnx").metadata.classes.value == ("3", "5", "8")
    assert scores(tmp_path / "svm.onnx").argmax() == scores(tmp_path / "plain.onnx").argmin()


def test_the_first_normalisation_receives_the_convolved_input(tmp_path):
    halve = [helper.make_node("Div", ["x", "two"], ["in"])]
    stored = ["variance", "mean", "mean", "variance"]
    normalise = helper.make_node("BatchNormalization", ["out", *stored], ["normal"])
    path, arrays = save_convolution(tmp_path / "m.onnx", ["N", 3, 12, 16], halve, [normalise])
    found = check_model_file(path).first_normalisation()
    assert (found.mean.tolist(), found.variance.tolist()) == ([0, 1, 2, 3], [1, 2, 3, 4])
    expected = np.einsum("nchw,fc->nhwf", BATCH / 2, arrays["k"][..., 0, 0])
    assert found.activations(BATCH) == pytest.approx(expected, abs=1e-5)
    bend = [helper.make_node("Relu", ["x"], ["in"])]
    path, _ = save_convolution(path, ["N", 3, 12, 16], bend, [normalise])
    assert check_model_file(path).first_normalisation() is None


@pytest.mark.parametrize(("domain", "name"), [("my", "Mine"), ("com.microsoft", "EPContext")])
def test_a_custom_operator_is_found_inside_a_branch(tmp_path, domain, name):
    branch = helper.make_graph([helper.make_node(name, ["x"], ["y"], domain=domain)], "b", [], [])
    choice = helper.make_node("If", ["x"], ["y"], then_branch=branch, else_branch=branch)
    with pytest.raises(RobustLabError, match=f"custom operator '{name}'"):
        check_model_file(save_graph(tmp_path / "m.onnx", [choice], {}, [1, 64], 2))


def test_a_detector_is_refused(tmp_path):
    with pytest.raises(RobustLabError, match="task 'detect', not a classifier"):
        check_model_file(save_small_onnx(tmp_path / "yolo.onnx", task="detect"))
