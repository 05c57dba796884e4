"""`robustlab.evaluate`: the Python front, as thin as the command line."""

import base64
import html
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from robustlab.analysis import Results, Verdict, verdict
from robustlab.analysis.groups.traits import traits_of
from robustlab.corruptions import Condition
from robustlab.data import DataRequest, Dataset, absolute, open_dataset
from robustlab.data.in_memory import NAME, dataset_from_arrays
from robustlab.data.named import as_typed
from robustlab.errors import RobustLabError
from robustlab.fixing import run_with_fields
from robustlab.models.files.options import ModelOptions
from robustlab.models.model import Model
from robustlab.progress import Progress
from robustlab.report import (
    report_sections,
    save_report,
    summary_table,
    write_outputs,
)
from robustlab.report.document.sections import key_charts
from robustlab.report.explaining.heat_maps import report_grids
from robustlab.report.render.export import chart_bytes
from robustlab.study import open_model
from robustlab.study.reopening import model_from_code
from robustlab.study.runs.resuming import as_in_run
from robustlab.study.testing import recipes_for, study_of

_NOTEBOOK_CHARTS = 6


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Prints as its verdict, and shows as tables and charts in a notebook."""

    results: Results
    dataset: Dataset
    _scratch: TemporaryDirectory[str] | None = field(default=None)
    """Holds a run that was given no folder, for as long as this lives."""
    _code: Mapping[str, Any] = field(default_factory=dict)
    """The models that the run knows only by name."""

    @property
    def verdict(self) -> Verdict:
        return verdict(self.results)

    def accuracy(self, condition: str = "clean", model: str | None = None) -> float:
        """From 0 to 1; by default of the first model."""
        tested = Condition.parse(condition, self.results.run.study.tests)
        score = self.results.score(model or self.results.models[0], tested)
        if score is None:
            raise RobustLabError(f"{condition} was not among the tests.")
        return score.value

    def report(self, path: str | os.PathLike[str], *, heat_maps: bool = False) -> None:
        """Write or replace a .pdf or .html file. For `heat_maps` the models run again."""
        results, progress = self.results, Progress()
        images = results.run.test_photos(self.dataset)
        grids = report_grids(results, images, self._opened, progress) if heat_maps else ()
        traits = traits_of(results.run, self.dataset, progress)
        save_report(results, report_sections(results, images, traits, grids), Path(path), progress)

    def _opened(self, name: str) -> Model:
        run = self.results.run
        if name in self._code:
            return model_from_code(run, name, self._code[name], self.dataset, Progress())
        return open_model(run, name, None, Progress())

    def __repr__(self) -> str:
        return summary_table(self.results.run)

    def _repr_html_(self) -> str:
        found = self.verdict
        bullets = "".join(f"<li>{html.escape(sentence)}</li>" for sentence in found.sentences)
        parts = [f"<p><b>{html.escape(found.headline)}</b></p><ul>{bullets}</ul>"]
        for chart, _ in zip(key_charts(self.results), range(_NOTEBOOK_CHARTS), strict=False):
            png, title = (
                base64.b64encode(chart_bytes(chart, "png")).decode(),
                html.escape(chart.title),
            )
            parts.append(f'<img src="data:image/png;base64,{png}" alt="{title}" width="640">')
        return "".join(parts)


def evaluate(
    model: Any,
    images: Any,
    labels: Any = None,
    *,
    tests: Iterable[str] | str | None = None,
    out: str | os.PathLike[str] | None = None,
    field: str | os.PathLike[str] | None = None,
    full: bool = False,
    **options: Any,
) -> Evaluation:
    """Test a classifier under corruptions: by default the profile, sampled unless `full`.

    `model` is a function from uint8 images (N, H, W, C) to scores (N, classes) or labels, a Keras
    model, a scikit-learn classifier or a model file's path. A list or a dict of them is compared
    with its first. `images` and `labels` are arrays, or `images` alone is a dataset's path.
    `out` is a folder to keep the run in, and `field` one of photos from where the model is used.
    `options` are those of a study's model file, such as `scaling="0..1"`, `channels="bgr"`,
    `resize="crop"` and `classes=["cat", "dog"]`.
    """
    if isinstance(options.get("classes"), os.PathLike):
        options["classes"] = os.fspath(options["classes"])
    given, dataset = ModelOptions.checked(options), _dataset(images, labels)
    models = _named(model)
    recipes = recipes_for(models, [given] * len(models), dataset)
    if not recipes:
        raise RobustLabError("There is no model to test.")
    assert dataset.request
    tests = [tests] if isinstance(tests, str) else tests
    study = study_of(recipes, dataset.request, tests, full=full)
    scratch = None if out else TemporaryDirectory(prefix="robustlab-")
    folder = Path(scratch.name if scratch else out or "").expanduser()
    run = run_with_fields(study, dataset, folder, [Path(field)] if field else [], Progress())
    dataset = as_in_run(run.manifest, dataset, Progress())
    if out:
        write_outputs(run, dataset, Progress())
    given_as = zip(run.study.models, models, strict=True)
    code = {recipe.name: each for recipe, (each, _) in given_as if not recipe.is_stored}
    return Evaluation(Results(run), dataset, scratch, code)


def _named(model: Any) -> list[tuple[Any, str | None]]:
    if isinstance(model, Mapping):
        return [(each, str(name)) for name, each in model.items()]
    return [(each, None) for each in (model if isinstance(model, list | tuple) else [model])]


def _dataset(images: Any, labels: Any) -> Dataset:
    is_path = isinstance(images, str | os.PathLike)
    if is_path == (labels is not None):
        raise RobustLabError("Give either images and their labels, or the path of a dataset.")
    if not is_path:
        return dataset_from_arrays(images, labels, DataRequest(paths=(NAME,), train=False))
    request = DataRequest(paths=(as_typed(os.fspath(images)),), train=False)
    return open_dataset(absolute(request), Progress())
