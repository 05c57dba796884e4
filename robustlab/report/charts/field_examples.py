"""Photos of a run's field set, beside its test images under a condition that imitates them."""

import numpy as np

from robustlab.corruptions import Condition
from robustlab.data import Dataset
from robustlab.data.photos import take
from robustlab.errors import RobustLabError
from robustlab.images import Photos
from robustlab.progress import Progress
from robustlab.report.charts import Caption, ImageGrid, Tile
from robustlab.study import Run
from robustlab.study.fields.records import FieldRecord
from robustlab.study.fields.scoring import reopen_field

_COLUMNS = 4


def field_examples(
    run: Run, field: FieldRecord, condition: Condition, dataset: Dataset, images: Photos
) -> ImageGrid:
    """`images` are the run's test photos. A run holds no pixels, so the set is read again."""
    title = f"{field.name} beside {'simulated' if condition.steps else 'home'} photos"
    side = run.manifest.revisions.photo_side
    try:
        theirs = reopen_field(field, dataset, Progress()).photos(side)[:_COLUMNS]
    except RobustLabError as error:
        return ImageGrid(title=title, note=str(error), tiles=())
    rows = np.arange(min(len(theirs), len(images)))
    ours, shown = take(images, rows), dict[str, Photos](Field=theirs[: len(rows)])
    if condition.before_attack.steps:
        shown["Simulated"] = run.as_tested(ours, condition, rows)
    shown["Home"] = ours
    return ImageGrid(
        title=title,
        tiles=tuple(Tile(image, (Caption(kind),)) for kind, row in shown.items() for image in row),
        columns=len(rows),
        caption_titles=("Kind",),
    )
