"""Charts that appear when a run holds published figures, denoisers or strings."""

from dataclasses import replace

import numpy as np

from robustlab.analysis import Results
from robustlab.analysis.experiments import (
    REPRODUCED_WITHIN,
    replications,
    string_scores,
    variance_sweeps,
)
from robustlab.analysis.robustness import landmarks
from robustlab.analysis.wording import NO_VALUE, counted, signed
from robustlab.models.recipe import Denoiser
from robustlab.report.charts import Cell, Curve, Curves, Selection, Table
from robustlab.report.charts.accuracy_curves import ACCURACY, banded_curve
from robustlab.report.charts.axes import axis_over, percent_axis
from robustlab.report.charts.labelling import (
    condition_title,
    from_source,
    headings,
    images_note,
    interval_note,
    model_cell,
    proportion_cell,
    proportion_text,
    score_tooltip,
    sentences,
    style_of,
)
from robustlab.report.themes import Style, model_style


def published_table(results: Results) -> Table | None:
    if not (compared := replications(results)):
        return None
    about = next(run.study.about for run in results.runs if run.study.published)
    return Table(
        title="Published figures beside ours",
        note=sentences(
            about.credit,
            *about.remarks,
            interval_note(results, "Ranges"),
            f"Bold: over {100 * REPRODUCED_WITHIN:g} points apart, and outside our interval",
        ),
        header=headings(
            "Model", "Condition", "Source", "Published (%)", "Ours (%)", "Gap (points)"
        ),
        rows=tuple(
            (
                model_cell(results, each.model),
                Cell(str(each.published.condition)),
                Cell(each.published.subset),
                Cell(f"{each.published.accuracy:g}", value=each.published.accuracy),
                proportion_cell(
                    each.ours,
                    selection=Selection(each.model, each.published.condition, subset=each.subset),
                ),
                Cell(signed(100 * each.gap), strong=not each.agrees, value=100 * each.gap),
            )
            for each in compared
        ),
        label_columns=3,
    )


def variance_curves(results: Results) -> list[Curves]:
    """One chart for each group of models that differ only in the variance that PCA keeps."""
    return [_variance_chart(results, group) for group in variance_sweeps(results)]


def string_curves(results: Results, model: str, *, whole: bool = False) -> Curves:
    """Accuracy per image, or on `whole` strings, for a model among `string_readers(results)`."""
    scores = string_scores(results, model)
    lengths = [score.length for score in scores]
    together = [s.strings_together if whole else s.images_together for s in scores]
    alone = [s.strings_alone if whole else s.images_alone for s in scores]
    lines = (
        ("With context", style_of(results, model), together),
        ("Each image alone", Style(None, "square", "dashed"), alone),
    )
    curves = tuple(
        banded_curve(
            label, style, lengths, shares, [f"{label}\n{proportion_text(s)}" for s in shares]
        )
        for label, style, shares in lines
    )
    what = "Whole strings" if whole else "Images in strings"
    return Curves(
        title=f"{what} · {model}{from_source(results)}",
        note=sentences(
            "The images of a string share one unknown angle; with context, they vote on it",
            f"n = {counted(scores[-1].strings_alone.n, 'string')} at length {lengths[-1]}",
            interval_note(results, "Bands"),
        ),
        x=axis_over("String length (images)", lengths, whole=True),
        y=percent_axis("Strings right (%)" if whole else "Images right (%)", _lows(curves)),
        curves=curves,
    )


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
    recipe = model.recipe
    if recipe.file:
        return "trained elsewhere"
    network = f"{recipe.network or model.run.study.training.network} network"
    parts = [network if recipe.classifier == "network" else recipe.classifier]
    parts += ["averaged over quarter turns"] * recipe.average_turns
    return ", ".join(parts + ["predicts the angle"] * recipe.reads_angle)


def _preparation(results: Results, name: str) -> str:
    model = results.model(name)
    parts = [
        (str(each.one_of[0]) if len(each.one_of) == 1 else f"one of {len(each.one_of)} corruptions")
        + (f" on {each.probability:.0%}" if each.probability < 1 else "")
        for each in model.trained_on
    ]
    parts += ["unclipped"] * (not model.recipe.clip)
    if denoiser := model.recipe.denoiser:
        kept = f"{100 * denoiser.variance:g}% of variance, {_components(results, name)}"
        parts.append(f"PCA ({kept}) {_fitting(denoiser)}")
    return "; ".join(parts) or ("unknown" if model.recipe.file else "unchanged")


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
            shares, models, scores = zip(*scored, strict=True)
            tips = [
                f"{score_tooltip(results, m, condition)}\n{_components(results, m)}" for m in models
            ]
            label = f"Tested on {condition_title(condition)}"
            curve = banded_curve(label, model_style(position), shares, scores, tips)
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
        x=axis_over("Variance retained (%)", (100 * share for share in group)),
        y=percent_axis(ACCURACY, _lows(tuple(curves))),
        curves=tuple(curves),
    )


def _lows(curves: tuple[Curve, ...]) -> list[float]:
    return [float(curve.band[0].min()) for curve in curves if curve.band]
