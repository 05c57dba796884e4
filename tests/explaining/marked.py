"""Noisy photos whose class is given away by the colour of a mark in one corner."""

import numpy as np
import PIL.Image

from tests.models.outside_models import import_keras, save_linear_onnx

CLASSES = ("blue", "green", "red")
COLOURS = np.array([(40, 40, 250), (40, 250, 40), (250, 40, 40)])
SIDE, MARK = 24, np.s_[1:6, 18:23]


def marked_photos(count=90, seed=0):
    random, labels = np.random.default_rng(seed), np.arange(count) % 3
    images = random.uniform(90, 160, (count, 1, 1, 3)) + random.normal(
        0, 25, (count, SIDE, SIDE, 3)
    )
    images[:, *MARK] = COLOURS[labels, None, None]
    return images.clip(0, 255).astype(np.uint8), labels


def save_photos(folder, images, labels):
    for number, (image, label) in enumerate(zip(images, labels, strict=True)):
        (folder / CLASSES[label]).mkdir(parents=True, exist_ok=True)
        PIL.Image.fromarray(image).save(folder / CLASSES[label] / f"{number}.png")
    return folder


def mark_kernel():
    """(H, W, C, classes): each class reads its own channel of the mark, against the others."""
    kernel = np.zeros((SIDE, SIDE, 3, 3), np.float32)
    kernel[MARK] = (np.eye(3)[::-1] - 1 / 3) / 25 / 30
    return kernel


def by_mark(images):
    return images.reshape(len(images), -1) @ mark_kernel().reshape(-1, 3)


def save_keras(path, *, rounds=False):
    """It takes BGR on 0..1 and ends in a softmax. A layer that `rounds` hides its gradients."""
    keras = import_keras()
    hiding = [keras.layers.Rescaling(-1e4, 5e3), keras.layers.Activation("sigmoid")] * rounds
    dense = keras.layers.Dense(3, "softmax", use_bias=False)
    network = keras.Sequential(
        [keras.Input((SIDE, SIDE, 3)), *hiding, keras.layers.Flatten(), dense]
    )
    kernel = 255 * mark_kernel()[:, :, ::-1].reshape(-1, 3)
    dense.set_weights([-kernel if rounds else kernel])
    network.save(path)
    return path


def save_onnx(path):
    images, labels = marked_photos(600, seed=1)
    return save_linear_onnx(path, images.transpose(0, 3, 1, 2).astype(np.float32), labels)
