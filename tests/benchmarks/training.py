"""Training time and accuracy, against the published network trained directly in Keras.

    python tests/benchmarks/training.py mnist usps --effort quick --seeds 3 --tuned

Times cover training with its augmentation. Accuracy is checked against every published figure
that applies to the data, except those for a model under noise that it never saw.
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from robustlab.corruptions import corrupt
from robustlab.data import Split, open_dataset
from robustlab.models.device import start_keras
from robustlab.models.examples import Examples
from robustlab.papers.published import with_published_for
from robustlab.progress import Progress
from robustlab.study import load_study, run_study

MODELS = ("clean", "mixed", "rotated", "rotated-mixed")
TUNED_EPOCHS = (0.5, 0.75, 1, 1.5, 2, 3, 4)


def cells_of(study, name):
    return [
        cell
        for cell in study.published
        if cell.model == name and ("mixed" in name or "noise" not in str(cell.condition))
    ]


def accuracy_in(cell, predicted, dataset, test):
    """In percent, as the mean over any seeds in `predicted`."""
    right = predicted == test.labels
    if cell.subset != "all":
        right = right[..., test.sources == dataset.source_names.index(cell.subset)]
    return 100 * right.mean()


def measure_effort(study, dataset):
    """Seconds of training for the first seed, which also pays for tracing the network."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        run = run_study(study, dataset, Path(folder), Progress())
        rest = time.perf_counter() - started - sum(model.record.seconds for model in run.models)
        for recipe in study.models:
            repeats = [model for model in run.models if model.name == recipe.name]
            print(f"  {recipe.name}: {repeats[0].record.seconds:.1f} s")
            for cell in cells_of(study, recipe.name):
                predicted = np.array([m.predictions[cell.condition].predicted for m in repeats])
                ours = accuracy_in(cell, predicted, dataset, run.test)
                verdict = "" if ours >= cell.accuracy else "  MISSED"
                print(f"    {cell.subset}, {cell.condition}: {ours:.2f} ({cell.accuracy}){verdict}")
    print(f"  scoring {len(study.tests)} conditions, and saving: {rest / study.repeats:.1f} s")
    return sum(model.record.seconds for model in run.models if model.seed == study.seed)


def measure_tuned(peers, recipe, cells, dataset):
    """Seconds for the shortest cycle that reaches the published figures; earlier tries are free."""
    train, test = (Examples.of(dataset, split) for split in (Split.TRAIN, Split.TEST))
    corrupted = partial(corrupt, seed=0, background=dataset.background, keys=test.keys)
    images = {cell.condition: corrupted(test.images(), cell.condition) for cell in cells}
    for epochs in TUNED_EPOCHS:
        started = time.perf_counter()
        model = peers.train_tuned(train, recipe, epochs, seed=0)
        seconds = time.perf_counter() - started
        predicted = {c: model.predict(x, 512, verbose=0).argmax(axis=1) for c, x in images.items()}
        lead = min(
            accuracy_in(c, predicted[c.condition], dataset, test) - c.accuracy for c in cells
        )
        print(f"  {recipe.name}, {epochs} epochs: {seconds:.1f} s, worst cell {lead:+.2f}")
        if lead >= 0:
            return seconds
    print(f"  {recipe.name} never got there, so the total is a lower bound")
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", nargs="+")
    parser.add_argument("--effort", action="append", choices=["quick", "standard", "thorough"])
    parser.add_argument("--model", action="append", choices=MODELS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--plain-steps", type=int, default=3000)
    parser.add_argument("--tuned", action="store_true", help="also race the tuned peer")
    options = parser.parse_args()

    study = load_study("noise-and-rotation").changed(
        data={"paths": options.data}, models=options.model or MODELS, repeats=options.seeds
    )
    dataset = open_dataset(study.data, Progress())
    study = with_published_for(study, dataset)
    if options.tuned and not study.published:
        parser.error("the tuned peer races to published figures, and this data has none")
    print(f"{dataset.name} on the {start_keras(Progress()).name}")
    import training_peers as peers

    train = Examples.of(dataset, Split.TRAIN)
    plain = len(study.models) * peers.plain_seconds(train, study.models[0], options.plain_steps)
    print(f"plain recipe: {plain:.0f} s")
    for effort in options.effort or ["quick"]:
        print(effort)
        seconds = measure_effort(study.changed(training={"effort": effort}), dataset)
        print(f"  training: {seconds:.1f} s, {plain / seconds:.1f}x as fast as the plain recipe")
    if options.tuned:
        print("tuned peer")
        tuned = sum(measure_tuned(peers, r, cells_of(study, r.name), dataset) for r in study.models)
        print(f"  {tuned:.1f} s: {effort} is {tuned / seconds:.1f}x as fast")


if __name__ == "__main__":
    main()
