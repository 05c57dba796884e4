"""What each model is, and accuracy against the variance that its denoiser keeps."""

from dataclasses import replace

import numpy as np

from robustlab.analysis import Results
from robustlab.analysis.denoisers import variance_sweeps
from robustlab.analysis.robustness import landmarks
from robustlab.analysis.wording import NO_VALUE, counted
from robustlab.models.recipe import Denoiser, TrainedRecipe
from robustlab.report.charts import Cell, Curve, Curves, Selection, Table
from robustlab.report.charts.accuracy_curves import ACCURACY, banded_curve
from robustlab.report.charts.axes import axis_over, percent_axis
from robustlab.report.charts.labelling import (
    condition_title,
    headings,
    images_note,
    interval_note,
    model_cell,
    score_tooltip,
    sentences,
)
from robustlab.report.themes import model_style


def variance_curves(results: Results) -> list[Curves]:
    """One chart for each group of models that differ only in the variance that PCA keeps."""
    return [_variance_chart(results, group) for group in variance_sweeps(results)]


def models_table(results: Results) -> Table:
    """What each model is and how it was trained."""

    def row(name: str) -> tuple[Cell, ...]:
        model = results.model(name)
        record = model.repeats[0].record
        seconds = float(np.mean([repeat.record.seconds for repeat in model.repeats]))
        epochs = record.schedule.epochs if record.schedule else None
        return (
            model_cell(results, name),
            Cell(_classifier(results, name)),
            Cell(_preparation(results, name)),
            *(Cell(f"{n:,}" if n else NO_VALUE, value=n) for n in (record.parameters, epochs)),
            Cell(f"{seconds:,.1f}", record.device, value=seconds),
        )

    return Table(
        title="Models",
        header=headings(
            "Model", "Classifier", "Training images", "Parameters", "Epochs", "Time (s)"
        ),
        rows=tuple(map(row, results.models)),
        label_columns=3,
    )


def _classifier(results: Results, name: str) -> str:
    model = results.model(name)
    averaged = ", averaged over four rotations" * model.recipe.average_turns
    return model.recipe.describe(model.run.study.training) + averaged


def _preparation(results: Results, name: str) -> str:
    recipe = results.model(name).recipe
    parts = [
        (str(each.one_of[0]) if len(each.one_of) == 1 else f"one of {len(each.one_of)} corruptions")
        + (f" on {each.probability:.0%}" if each.probability < 1 else "")
        for each in recipe.trained_on
    ]
    parts += ["unclipped"] * (isinstance(recipe, TrainedRecipe) and not recipe.clip)
    if denoiser := recipe.denoiser:
        kept = f"{100 * denoiser.variance:g}% of variance, {_components(results, name)}"
        parts.append(f"PCA ({kept}) {_fitting(denoiser)}")
    return "; ".join(parts) or ("unchanged" if isinstance(recipe, TrainedRecipe) else "unknown")


def _components(results: Results, model: str) -> str:
    return counted(results.model(model).repeats[0].record.pca_components or 0, "component")


def _fitting(denoiser: Denoiser) -> str:
    reach = "training images only" if denoiser.apply_to == "training" else "every image"
    return f"fitted on {denoiser.fit_on} training images and applied to {reach}"


def _variance_chart(results: Results, group: dict[float, str]) -> Curves:
    curves = []
    for position, condition in enumerate(landmarks(results)):
        scored = [(100 * v, m, s) for v, m in group.items() if (s := results.score(m, condition))]
        if scored:
            fractions, models, scores = zip(*scored, strict=True)
            tips = [
                f"{score_tooltip(results, m, condition)}\n{_components(results, m)}" for m in models
            ]
            label = f"Tested on {condition_title(condition)}"
            curve = banded_curve(label, model_style(position), fractions, scores, tips)
            curves.append(replace(curve, selections=tuple(Selection(m, condition) for m in models)))
    first = next(iter(group.values()))
    denoiser = results.model(first).recipe.denoiser or Denoiser()
    kept = ", ".join(f"{_components(results, m)} at {100 * v:g}%" for v, m in group.items())
    return Curves(
        title=f"Retained variance · {_classifier(results, first)}, PCA on {denoiser.fit_on} images",
        note=sentences(
            f"PCA was {_fitting(denoiser)}; it keeps {kept}",
            images_note(results),
            interval_note(results, "Bands"),
        ),
        x=axis_over("Variance retained (%)", (100 * fraction for fraction in group)),
        y=percent_axis(ACCURACY, band_lows(tuple(curves))),
        curves=tuple(curves),
    )


def band_lows(curves: tuple[Curve, ...]) -> list[float]:
    return [float(curve.band[0].min()) for curve in curves if curve.band]
