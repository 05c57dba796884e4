"""`robustlab predict`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from robustlab.cli import options
from robustlab.cli.terminal import say, terminal_progress


def predict(
    run: options.RunFolder,
    path: Annotated[Path, typer.Argument(help="An image, a folder of images or an .npz with x.")],
    model: options.ModelName,
    seed: options.ModelSeed = None,
) -> None:
    """Print one model's prediction for each image, as CSV."""
    from robustlab.data import read_unlabelled
    from robustlab.data.readers.listing import existing_path
    from robustlab.report.render.chart_data import Row, csv_text
    from robustlab.study import open_model, open_run

    opened = open_run(run)
    opened.model(model, seed)
    existing_path(path)
    with terminal_progress() as progress:
        classifier = open_model(opened, model, seed, progress)
        side = classifier.clean_side(opened.manifest.revisions.photo_side)
        names, images, skipped = read_unlabelled(path, opened.dataset.spec, progress, side)
        progress.update(f"Reading {len(images):,} images with {model}")
        probabilities = classifier.probabilities(images, progress)
    for file in skipped:
        say(f"Skipped {file.path}: {file.reason}")
    classes = classifier.classes
    rows: list[Row] = [["image", "label", "confidence"]]
    for name, scores in zip(names, probabilities, strict=True):
        rows.append([name, classes[scores.argmax()], round(float(scores.max()), 4)])
    sys.stdout.write(csv_text(rows))
