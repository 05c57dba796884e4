"""Adding field sets to a run: each is read and diagnosed, and then every model is scored on it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from robustlab.analysis import ALL
from robustlab.corruptions import CLEAN, Condition
from robustlab.data import Dataset
from robustlab.data.classes import printable
from robustlab.progress import Notice, Progress
from robustlab.study import Run, Study, extend_run, is_run, open_data_for, open_run, run_study
from robustlab.study.fields.reading import FieldImages, open_field
from robustlab.study.fields.records import FieldSet
from robustlab.study.fields.scoring import NewField
from robustlab.study.runs import resuming
from robustlab.study.runs.revisions import photo_side

_LONGEST_NAME = 45


def add_fields(run: Run, dataset: Dataset, fields: Sequence[NewField], progress: Progress) -> Run:
    """Nothing is trained. Use the folder of the run returned, as with `extend_run`."""
    return extend_run(run, dataset, progress, tests=field_tests(fields), fields=fields)


def run_with_fields(
    study: Study, dataset: Dataset, folder: Path, paths: Sequence[Path], progress: Progress
) -> Run:
    """In one pass, since a model that is code cannot be opened again afterwards."""
    if not paths:
        return run_study(study, dataset, folder, progress)
    earlier = open_run(folder) if is_run(folder) else None
    dataset = dataset if earlier else open_data_for(study, progress, dataset)
    fields = prepare_fields(paths, study, dataset, earlier, progress)
    return run_study(study.extended(tests=field_tests(fields)), dataset, folder, progress, fields)


def field_tests(fields: Iterable[NewField]) -> list[Condition]:
    """What each set is compared with: clean test images, and those that imitate it."""
    return [test for each in fields for test in (CLEAN, each.field.record.condition)]


def prepare_fields(
    paths: Sequence[Path], study: Study, dataset: Dataset, run: Run | None, progress: Progress
) -> list[NewField]:
    """A set that the run has keeps its name and, unless it has changed, its diagnosis."""
    from robustlab.fixing.diagnosing import diagnosed  # loads SciPy

    dataset = resuming.as_in_run(run.manifest, dataset, progress) if run else dataset
    known = {field.name: field for field in run.fields} if run else {}
    opened = [open_field(path, dataset, progress) for path in paths]
    side, tests, fields = photo_side(study, dataset, run), list(study.tests), []
    for images in opened:
        name = _name(images, known.values(), dataset)
        if (field := known.get(name)) and field.record.fingerprint == images.fingerprint:
            field = replace(
                field, record=field.record.model_copy(update={"path": str(images.path)})
            )
        else:
            field = diagnosed(name, images, dataset, side, tests, progress)
        if remarks := (*field.record.notes, *field.record.doubts):
            progress.emit(Notice(f"{name}: {' '.join(remarks)}"))
        known[name] = field
        tests.append(field.record.condition)
        fields.append(NewField(field, images))
    return fields


def _name(images: FieldImages, known: Iterable[FieldSet], dataset: Dataset) -> str:
    records, path = [field.record for field in known], images.path
    same = [each for each in records if each.fingerprint == images.fingerprint]
    if same := same or [each for each in records if Path(each.path) == path]:
        return same[0].name
    stem = path.resolve().name if path.is_dir() else path.name.partition(".")[0]
    stem = "".join(filter(str.isprintable, printable(stem))).strip()[:_LONGEST_NAME] or "field"
    taken = {each.casefold() for each in (ALL, *dataset.source_names, *(r.name for r in records))}
    names = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return next(name for name in names if name.casefold() not in taken)
