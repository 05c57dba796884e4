"""Whether heat maps and groups of mistakes find what was planted, and how long a heat map takes.

python tests/benchmarks/explaining.py marks|groups|speed CIFAR10_TEST

marks   The photos get random labels, which only a coloured mark in a random corner gives away.
groups  Made-up mistakes on the photos' real statistics: with a weak group planted, and without.
speed   All four maps of Inspect, for the first image after a model has opened and for the next.
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2]))

from robustlab.analysis.groups.search import find_groups
from robustlab.analysis.groups.traits import cuts, statistics
from robustlab.corruptions import Condition, corrupt
from robustlab.data import DataRequest, Split, open_dataset
from robustlab.data.images.sizing import stretch
from robustlab.data.in_memory import dataset_from_arrays
from robustlab.models.examples import Examples
from robustlab.models.export.checking import Sample
from robustlab.models.export.exporting import export_model
from robustlab.models.files.options import ModelOptions
from robustlab.models.heat_maps import heat_maps
from robustlab.progress import Progress
from robustlab.report.explaining.heat_maps import heat_map_grid
from robustlab.study import Study
from robustlab.study.making import make_model
from robustlab.study.testing import file_recipe

COLOURS = np.array([(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 0, 255)])
CORNERS = [np.s_[y : y + 4, x : x + 4] for y in (1, 27) for x in (1, 27)]
RANDOM = np.random.default_rng(0)


def trained_and_exported(images, labels, **training):
    """Our model, and its exports brought back as files from elsewhere."""
    request = DataRequest(paths=("arrays",), size=images.shape[1:3])
    dataset = dataset_from_arrays(images, labels, request)
    study = Study().changed(models=["clean"], training=training)
    models = {"ours": make_model(study.models[0], study, dataset, 0, Progress())[0]}
    with tempfile.TemporaryDirectory() as folder:
        for suffix in ("keras", "onnx"):
            path = Path(folder, f"model.{suffix}")
            export_model(models["ours"], path, [Sample("clean", images[:4])], Progress())
            recipe = file_recipe(path, ModelOptions())
            models[suffix] = make_model(recipe, study, dataset, 0, Progress())[0]
    return models


def marks(photos, _):
    images, labels = photos[:3200].copy(), RANDOM.integers(0, 4, 3200)
    corners = RANDOM.integers(0, 4, len(images))
    for image, label, corner in zip(images, labels, corners, strict=True):
        image[CORNERS[corner]] = COLOURS[label]
    models = trained_and_exported(images[200:], labels[200:], network="compact", epochs=4)
    ours = models["ours"]
    weights = ours.classifier.loaded().fresh_weights(RANDOM)
    models["randomised"] = replace(ours, classifier=replace(ours.classifier, weights=weights))
    maps = {}
    for name, model in models.items():
        right = model.probabilities(images[:200], Progress()).argmax(axis=1) == labels[:200]
        maps[name] = [heat_maps(model, images[n], [labels[n]], Progress())[0] for n in range(200)]
        hits = [m[CORNERS[c]].max() == 1 for m, c in zip(maps[name], corners, strict=False)]
        pairs = zip(maps[name], maps["ours"], strict=True)
        likeness = [np.corrcoef(a.ravel(), b.ravel())[0, 1] for a, b in pairs if a.any()]
        print(
            f"{name:10} accuracy {right.mean():6.1%}, peak on the mark "
            f"{np.mean(hits):6.1%}, correlation with ours {np.mean(likeness):.2f}"
        )


def groups(photos, labels):
    for count in (500, 2000, 10_000):
        rows, classes, values = np.arange(count), labels[:count], statistics(photos[:count])
        traits = [trait for n, each in enumerate(values) for trait in cuts(str(n), each)]
        false = [
            bool(find_groups(traits, rows, classes, RANDOM.random(count) < rate).found)
            for rate in np.resize([0.03, 0.1, 0.3], 600)
        ]
        first = []
        for trial in range(100):
            label, measure = trial % 10, trial // 20
            is_low = values[measure] <= np.quantile(values[measure][classes == label], 0.3)
            wrong = RANDOM.random(count) < np.where(is_low & (classes == label), 0.39, 0.03)
            found = find_groups(traits, rows, classes, wrong).found[:1]
            first += [
                [(g.true_class, g.trait.rule[:3]) for g in found] == [(label, f"{measure} ≤")]
            ]
        print(
            f"{count:6,} images: random mistakes give a group in {np.mean(false):.1%} of 600 "
            f"trials; {0.03 * count:.0f} images at 61% against 97% come first in "
            f"{np.mean(first):.0%} of 100"
        )


def speed(photos, labels):
    fog = Condition.parse("fog@3")
    resnet = {"network": "pretrained", "backbone": "timm/resnet18.a1_in1k", "effort": "quick"}
    for title, side, training in (
        ("compact", 64, {"network": "compact"}),
        ("ResNet-18", 224, resnet),
    ):
        images = np.array([stretch(photo, (side, side)) for photo in photos[:60]])
        models = trained_and_exported(images, labels[:60] % 2, epochs=1, **training)
        for name, model in models.items():
            times = []
            for image in images[:2]:
                foggy = corrupt(image[None], fog, seed=0, background=None)[0]
                started, cpu = time.perf_counter(), time.process_time()
                heat_map_grid(model, image, foggy, fog, 0, Progress())
                seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
                times.append(f"{seconds:.2f} s ({cpu:.2f} s of CPU)")
            print(f"{title} at {side}, {name}: first {times[0]}, next {times[1]}", flush=True)


if __name__ == "__main__":
    test = Examples.of(
        open_dataset(DataRequest(paths=(sys.argv[2],), train=False), Progress()), Split.TEST
    )
    {"marks": marks, "groups": groups, "speed": speed}[sys.argv[1]](test.images(), test.labels)
