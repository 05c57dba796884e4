"""`robustlab predict`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from robustlab.cli import options, unsure
from robustlab.cli.terminal import say, terminal_progress


def predict(
    run: options.RunFolder,
    path: Annotated[Path, typer.Argument(help="An image, a folder of images or an .npz with x.")],
    model: options.ModelName,
    accuracy: unsure.Accuracy = None,
    threshold: unsure.Threshold = None,
    seed: options.ModelSeed = None,
) -> None:
    """Print one model's prediction for each image, as CSV."""
    from robustlab.data.readers.listing import existing_path
    from robustlab.data.unlabelled import stream_unlabelled
    from robustlab.files import Row, csv_text
    from robustlab.models.export.description import with_unsure
    from robustlab.study import open_model, open_run

    opened = open_run(run)
    opened.model(model, seed)
    existing_path(path)
    threshold = unsure.threshold_for(opened, model, seed, accuracy, threshold)
    with terminal_progress() as progress:
        classifier = open_model(opened, model, seed, progress)
        side = classifier.clean_side(opened.manifest.revisions.photo_side)
        classes = with_unsure(classifier.classes) if threshold else classifier.classes
        rows: list[Row] = [["image", "label", "confidence"]]
        for names, images, skipped in stream_unlabelled(path, opened.dataset.spec, progress, side):
            for file in skipped:
                say(f"Skipped {file.path}: {file.reason}")
            for name, scores in zip(names, classifier.probabilities(images, progress), strict=True):
                confidence = float(scores.max())
                label = classes[scores.argmax() if confidence >= (threshold or 0) else -1]
                rows.append([name, label, round(confidence, 4)])
    sys.stdout.write(csv_text(rows))
