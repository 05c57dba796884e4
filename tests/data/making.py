"""Small datasets for tests, and the calls that open them."""

import io

import numpy as np
import PIL.Image

from robustlab.data import DataRequest, open_dataset
from robustlab.progress import Progress


def opened(*paths, **settings):
    return open_dataset(DataRequest(paths=tuple(map(str, paths)), **settings), Progress())


def noise(count, shape=(12, 12), seed=0):
    return np.random.default_rng(seed).integers(0, 256, (count, *shape), np.uint8)


def encoded(pixels, format="PNG", **options):
    picture = pixels if isinstance(pixels, PIL.Image.Image) else PIL.Image.fromarray(pixels)
    file = io.BytesIO()
    picture.save(file, format, **options)
    return file.getvalue()


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def fill(root, *folders, count=5, shape=(12, 12), seed=0):
    """`count` different PNGs in each of `folders`."""
    for number, folder in enumerate(folders):
        for index, image in enumerate(noise(count, shape, (seed, number))):
            put(root / folder / f"{index}.png", encoded(image))
    return root


def idx(array):
    code = {"u1": 0x08, "i4": 0x0C, "f4": 0x0D}[array.dtype.str[1:]]
    header = bytes([0, 0, code, array.ndim]) + np.array(array.shape, ">u4").tobytes()
    return header + array.astype(array.dtype.newbyteorder(">")).tobytes()


def labels_of(dataset):
    return [dataset.classes[label] for label in dataset.labels]


def split_by_origin(dataset):
    return {dataset.origin(index): split for index, split in enumerate(dataset.splits.tolist())}
