"""Attacked images: a few to look at, and all of them saved as files."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from robustlab.analysis import Results
from robustlab.corruptions import Condition
from robustlab.data import Dataset, Split, save_folders
from robustlab.errors import RobustLabError
from robustlab.images import Image, Photos
from robustlab.progress import Progress
from robustlab.report.charts import Caption, Chart, ImageGrid, Selection, Tile
from robustlab.report.charts.labelling import pairing
from robustlab.report.explaining.tables import attack_table
from robustlab.study import Run, TrainedModel
from robustlab.study.runs.run import UNSCORED
from robustlab.study.scoring.attacks import as_seen

_EXAMPLES = 3
ABOUT_ATTACKS = (
    "Each model was attacked on its own, with 8-bit images: by APGD where it has gradients, and "
    "otherwise by the Square attack, which needs only its scores. Square also checked images that "
    "withstood APGD, since gradients can mislead. The figures are upper bounds, so they are no "
    "part of any mean or of the verdict.",
)


def attack_charts(results: Results, images: Photos | None) -> Iterator[Chart | None]:
    """The figures, and some of the baseline's images under each attack."""
    yield attack_table(results)
    for attack in results.attacks:
        if images is not None and results.baseline in results.models_under(attack):
            # A run that was copied without its changes still has its figures.
            with suppress(RobustLabError):
                yield attacked_grid(results, images, results.baseline, attack)


def attacked_grid(
    results: Results, images: Photos, model: str, attack: Condition
) -> ImageGrid | None:
    """The first few that the attack broke, each with its original and the change between them."""
    before = attack.before_attack
    if not results.scored(model, before):
        return None
    broken = results.right(model, before)[0] & ~results.right(model, attack)[0]
    rows = results.indices[broken & results.covered(model, attack)][:_EXAMPLES]
    if not len(rows):
        return None
    run, trained, tiles = results.model(model).run, results.scored(model, attack)[0], []
    originals, attacked = (as_seen(run, trained, each, images, rows) for each in (before, attack))
    for row, original, image in zip(rows.tolist(), originals, attacked, strict=True):
        said = results.predicted_name(model, trained.predictions[attack].predicted[row])
        chosen = Selection(model, attack, image=row)
        tiles += [
            Tile(original, (Caption(results.classes[run.test.labels[row]]),), selection=chosen),
            Tile(
                magnified(original, image, attack), (Caption("change", "muted"),), selection=chosen
            ),
            Tile(image, (Caption(f"→ {said}", "wrong"),), selection=chosen),
        ]
    return ImageGrid(
        title=f"Attacked images · {pairing(model, attack)}",
        note=f"Each change is magnified {127 / attack.attack:.3g} times, with grey for none.",
        tiles=tuple(tiles),
        columns=3 * _EXAMPLES,
        caption_titles=("Class",),
    )


def magnified(original: Image, attacked: Image, attack: Condition) -> Image:
    change: Image = (128 + (attacked.astype(int) - original) * 127 // attack.attack).astype(
        np.uint8
    )
    return change


def save_attacked(
    run: Run,
    model: TrainedModel,
    attack: Condition,
    dataset: Dataset,
    folder: Path,
    progress: Progress,
    *,
    originals: bool = False,
) -> int:
    """Every image that the attack's figure counts, as test/class/number.png. Returns how many.

    With `originals`, the same files hold those images as they were before the attack.
    """
    if not attack.attack or attack not in model.predictions:
        known = ", ".join(str(each) for each in model.predictions if each.attack) or "none"
        raise RobustLabError(
            f"'{model.name}' has no attack called {attack}; it has {known}. Add one with "
            "'robustlab extend RUN --test attack=8'."
        )
    rows = np.flatnonzero(model.predictions[attack].predicted > UNSCORED)
    shown = attack.before_attack if originals else attack
    images = as_seen(run, model, shown, run.test_photos(dataset), rows)
    places = run.locate_test(dataset)[rows]
    part = Dataset(
        dataset.images[places],
        run.test.labels[rows],
        run.dataset.classes,
        np.full(len(rows), Split.TEST, np.uint8),
        np.zeros(len(rows), np.uint8),
        (dataset.name,),
        dataset.spec,
    )
    save_folders(part, folder, progress, (image[None] for image in images))
    return len(rows)
