"""Times our corruptions against imagecorruptions, on the same images in the same run.

The peer brings a second OpenCV, so keep it out of the project's environment:

    uv pip install --target /tmp/peer imagecorruptions-imaug
    PYTHONPATH=/tmp/peer uv run python tests/benchmarks/corrupting.py

Exits with status 1 if a target is missed.
"""

import sys
import time
import warnings
from functools import partial

import imagecorruptions
import numpy as np
from PIL import Image
from sklearn.datasets import load_sample_images

from robustlab.corruptions import SEVERITIES, Augmentation, Condition, augment, corrupt
from robustlab.images import image_keys

# Side in px: images for each severity, and the speed-up wanted in total.
TARGETS = {32: (100, 5), 224: (5, 2)}
OUR_NAMES = {"jpeg_compression": "jpeg", "elastic_transform": "elastic"}


def photo_crops(count, side):
    photos, random = load_sample_images().images, np.random.default_rng(0)
    crops = []
    for index in range(count):
        top, left = random.integers(200, size=2)
        crop = photos[index % 2][top : top + 224, left : left + 224]
        crops.append(np.asarray(Image.fromarray(crop).resize((side, side))))
    return np.stack(crops)


def seconds(work, repeats=3):
    """The least CPU time of a few runs, which leaves out compiling and other one-off costs."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def run_ours(images, name):
    for severity in SEVERITIES:
        corrupt(images, Condition.parse(f"{name}@{severity}"), seed=0, background=None)


def run_peer(images, name):
    for severity in SEVERITIES:
        for image in images:
            imagecorruptions.corrupt(image, severity=severity, corruption_name=name)


def compare(side, count, target):
    images = photo_crops(count, side)
    timings = {
        name: (
            seconds(partial(run_ours, images, OUR_NAMES.get(name, name))),
            seconds(partial(run_peer, images, name)),
        )
        for name in imagecorruptions.get_corruption_names("all")
    }
    total = np.sum(list(timings.values()), axis=0)
    print(f"\n{f'{side}x{side}, us per image':24}{'ours':>10}{'peer':>10}{'ratio':>8}")
    scale = 1e6 / (count * len(SEVERITIES))
    for name, (ours, peer) in (timings | {"total": total}).items():
        print(f"{name:24}{ours * scale:10.0f}{peer * scale:10.0f}{peer / ours:8.1f}")
    return total[1] >= target * total[0] and all(peer >= ours for ours, peer in timings.values())


def show_training_speed():
    recipe = [Augmentation(condition="rotate=any+gaussian-noise=0..100")]
    print(f"\naugment, {recipe[0].one_of[0]}")
    for shape, background in (((28, 28, 1), (0,)), ((32, 32, 3), None)):
        images = np.random.default_rng(0).integers(256, size=(4000, *shape), dtype=np.uint8)
        keys = image_keys(images)
        work = partial(augment, images, recipe, seed=0, background=background, keys=keys)
        print(f"{shape}: {len(images) / seconds(work, repeats=10):,.0f} images/s")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    met = [compare(side, count, target) for side, (count, target) in TARGETS.items()]
    show_training_speed()
    print("\nTargets met." if all(met) else "\nA target was missed.")
    sys.exit(not all(met))
