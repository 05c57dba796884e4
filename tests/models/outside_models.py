"""Models as people bring them, made with no help from RobustLab."""

import numpy as np
import onnx
import safetensors.numpy
from onnx import helper, numpy_helper

from robustlab.data import Split
from robustlab.models.device import start_keras
from robustlab.models.examples import Examples
from robustlab.models.training.job import TrainingJob
from robustlab.models.training.options import Training
from robustlab.progress import Progress


def import_keras():
    start_keras(Progress())
    import keras

    return keras


def job_for(dataset, recipe, seed=0, **training):
    train, validation = (Examples.of(dataset, split) for split in (Split.TRAIN, Split.VALIDATION))
    return TrainingJob(recipe, Training(**training), train, validation, seed)


def split_of(dataset, split=Split.TEST):
    examples = Examples.of(dataset, split)
    return examples.images(), examples.labels


def save_graph(path, nodes, arrays, shape, outputs, dtype=np.float32):
    """A graph from `x` to `y`."""
    kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    graph = helper.make_graph(
        nodes,
        "classifier",
        [helper.make_tensor_value_info("x", kind, shape)],
        [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, [shape[0], outputs])],
        [numpy_helper.from_array(array.astype(np.float32), name) for name, array in arrays.items()],
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), path
    )
    return path


def save_linear_onnx(path, inputs, labels, batch="N", ending="Identity"):
    """Picks the nearest class mean of `inputs`, which are laid out and scaled as it takes them."""
    rows = inputs.reshape(len(inputs), -1).astype(np.float32)
    means = np.stack([rows[labels == label].mean(axis=0) for label in np.unique(labels)])
    kernel = means.T * 25 / rows.var(axis=0).sum()
    bias = -(means.T * kernel).sum(axis=0) / 2
    kernel, bias = kernel - kernel.mean(axis=1, keepdims=True), bias - bias.mean()
    if len(means) == 2:
        kernel, bias = np.diff(kernel), np.diff(bias)
    nodes = [
        helper.make_node("Cast", ["x"], ["floats"], to=onnx.TensorProto.FLOAT),
        helper.make_node("Flatten", ["floats"], ["rows"]),
        helper.make_node("Gemm", ["rows", "kernel", "bias"], ["logits"]),
        helper.make_node(ending, ["logits"], ["y"]),
    ]
    arrays = {"kernel": kernel, "bias": bias}
    shape = [batch, *inputs.shape[1:]]
    return save_graph(path, nodes, arrays, shape, kernel.shape[1], inputs.dtype)


def save_tiny_resnet(folder, seed=0):
    """Random weights under timm's names: one block in each stage."""
    random, weights = np.random.default_rng(seed), {}

    def add(convolution, norm, filters, channels, size):
        kernel = random.normal(size=(filters, channels, size, size))
        weights[f"{convolution}.weight"] = kernel * np.sqrt(2 / kernel[0].size)
        for part in ("weight", "running_var"):
            weights[f"{norm}.{part}"] = random.uniform(0.8, 1.2, filters)
        for part in ("bias", "running_mean"):
            weights[f"{norm}.{part}"] = random.normal(0, 0.1, filters)

    add("conv1", "bn1", 8, 3, 7)
    for stage, (before, width) in enumerate([(8, 8), (8, 16), (16, 32), (32, 128)], start=1):
        block = f"layer{stage}.0"
        add(f"{block}.conv1", f"{block}.bn1", width, before, 3)
        add(f"{block}.conv2", f"{block}.bn2", width, width, 3)
        if stage > 1:
            add(f"{block}.downsample.0", f"{block}.downsample.1", width, before, 1)
    folder.mkdir(parents=True, exist_ok=True)
    weights = {name: array.astype(np.float32) for name, array in weights.items()}
    safetensors.numpy.save_file(weights, folder / "model.safetensors")
    return folder


def save_stripes(path, counts=(60, 60), shape=(32, 32, 3)):
    """Photo-like images, with no plain background: fine stripes that lie flat or stand upright."""
    random, labels = np.random.default_rng(0), np.repeat([0, 1], counts)
    rows, columns = np.indices(shape[:2])
    waves = [np.sin((columns if label else rows) + random.uniform(0, 6)) for label in labels]
    tints = random.uniform(90, 160, (len(labels), 1, 1, shape[2]))
    images = tints + 60 * np.stack(waves)[..., None] + random.normal(0, 8, (len(labels), *shape))
    np.savez(path, x=images.clip(0, 255).astype(np.uint8), y=labels)
    return path


def save_small_onnx(path, outputs=4, shape=(1, 3, 12, 16), **properties):
    """One random dense layer, with `properties` as its metadata."""
    kernel = np.random.default_rng(0).normal(size=(np.prod(shape[1:]), outputs))
    nodes = [
        helper.make_node("Flatten", ["x"], ["r"]),
        helper.make_node("MatMul", ["r", "k"], ["y"]),
    ]
    model = onnx.load(save_graph(path, nodes, {"k": kernel}, list(shape), outputs))
    helper.set_model_props(model, properties)
    onnx.save(model, path)
    return path


def save_tflite(path, network, examples=None, dtype=None):
    """Quantised on `examples` if there are any, and with `dtype` at both ends."""
    import tensorflow as tf

    converter = tf.lite.TFLiteConverter.from_keras_model(network)
    if examples is not None:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda: ([image[None]] for image in examples)
    if dtype:
        converter.inference_input_type = converter.inference_output_type = tf.as_dtype(dtype)
    path.write_bytes(converter.convert())
    return path
