"""Images with the statistics of photos, and the copies that people make of them."""

import cv2
import numpy as np

from tests.data.making import encoded, put


def scene(seed, side=48):
    """Clouds with detail at every scale."""
    random = np.random.default_rng(seed)
    layers = (
        cv2.resize(random.normal(size=(n, n, 3)), (side, side), interpolation=cv2.INTER_CUBIC)
        * gain
        for n, gain in ((3, 24), (6, 20), (12, 14), (24, 10))
    )
    return (120 + sum(layers)).clip(0, 255).astype(np.uint8)


def moved(image, right, down):
    shift = np.array([[1, 0, right], [0, 1, down]], float)
    return cv2.warpAffine(image, shift, image.shape[1::-1], borderMode=cv2.BORDER_REFLECT)


COPIES = {
    "re-saved": lambda image: cv2.imdecode(cv2.imencode(".jpg", image, [1, 60])[1], 1),
    "resized": lambda image: cv2.resize(image, (36, 40), interpolation=cv2.INTER_AREA),
    "mirrored": lambda image: np.ascontiguousarray(image[:, ::-1]),
    "brightened": lambda image: (image * 1.15 + 10).clip(0, 255).astype(np.uint8),
    "moved": lambda image: moved(image, 2, -1),
}


def write_scenes(root, count=20, classes=("cat", "dog"), seed=0):
    """Each class has a colour of its own."""
    for label, name in enumerate(classes):
        for number in range(count):
            image = scene((seed, label, number))
            image[..., label % 3] = image[..., label % 3] // 2 + 128
            put(root / name / f"{number}.png", encoded(image))
    return root


def splits_by_name(dataset):
    return {dataset.origin(row): split for row, split in enumerate(dataset.splits.tolist())}
