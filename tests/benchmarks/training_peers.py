"""The published network, trained directly in Keras: as published, and as an expert would."""

import time

import keras
import numpy as np
from keras import layers

from robustlab.corruptions import augment

PLAIN_EPOCHS, PLAIN_BATCH = 15, 16
# The best of 3e-3, 6e-3 and 1.2e-2 on validation images.
TUNED_BATCH, TUNED_RATE = 128, 1.2e-2


def original_network(train, optimizer, scale):
    blocks = (
        layer
        for filters in (32, 64, 128)
        for layer in (layers.Conv2D(filters, 3, activation="relu"), layers.MaxPooling2D())
    )
    model = keras.Sequential(
        [
            keras.Input(train.task.spec.shape),
            *([layers.Rescaling(scale)] if scale != 1 else []),
            *blocks,
            layers.Flatten(),
            layers.Dense(128, activation="relu"),
            layers.Dense(len(train.task.classes), activation="softmax"),
        ]
    )
    model.compile(optimizer, "sparse_categorical_crossentropy")
    return model


def drawn(train, recipe, rows, seed):
    background, keys = train.task.spec.background, train.keys[rows]
    images = augment(
        train.images(rows), recipe.trained_on, seed=seed, background=background, keys=keys
    )
    return images.astype(np.float32), train.labels[rows]


def plain_seconds(train, recipe, steps):
    """Scaled up from part of an epoch, since all steps cost the same."""
    model = original_network(train, keras.optimizers.Adam(1e-4), scale=1)
    images, labels = drawn(train, recipe, slice(steps * PLAIN_BATCH), seed=1)
    model.fit(images[: 4 * PLAIN_BATCH], labels[: 4 * PLAIN_BATCH], PLAIN_BATCH, verbose=0)
    started = time.perf_counter()
    model.fit(images, labels, PLAIN_BATCH, verbose=0)
    return (time.perf_counter() - started) * len(train) / len(images) * PLAIN_EPOCHS


def train_tuned(train, recipe, epochs, seed):
    """One cycle over `epochs`, which may be a fraction, with fresh corruption in each."""
    keras.utils.set_random_seed(seed)
    random = np.random.default_rng(seed)
    steps = int(epochs * len(train) / TUNED_BATCH)
    warm_up = steps // 5
    cycle = keras.optimizers.schedules.CosineDecay(
        0.0, steps - warm_up, warmup_target=TUNED_RATE, warmup_steps=warm_up
    )
    model = original_network(train, keras.optimizers.AdamW(cycle), scale=1 / 255)
    while steps:
        now = min(steps, len(train) // TUNED_BATCH)
        rows = random.permutation(len(train))[: now * TUNED_BATCH]
        images, labels = drawn(train, recipe, rows, seed=int(random.integers(1, 2**31)))
        model.fit(images, labels, TUNED_BATCH, shuffle=False, verbose=0)
        steps -= now
    return model
