"""The methods section: what was done, in sentences made from the run's own record."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from robustlab.analysis import ALL, Results
from robustlab.analysis.robustness import profile
from robustlab.analysis.wording import counted, extent, listed
from robustlab.models.files.recipe import LEAST_EVIDENCE, ForeignRecipe
from robustlab.report.charts.labelling import seed_note, sentences
from robustlab.study.benchmark import ONLY_SEVERITY
from robustlab.study.runs.run import Run
from robustlab.study.scoring.sample_sizes import REACH


def methods(results: Results) -> tuple[str, ...]:
    return (
        _data(results),
        *dict.fromkeys(map(_training, results.runs)),
        *_preprocessing(results),
        _testing(results),
        _statistics(results),
    )


def _data(results: Results) -> str:
    data = results.run.dataset
    height, width, channels = results.shape
    splits = listed([f"{count:,} {split}" for split, count in data.counts.items() if count])
    colour, side = "grey" if channels == 1 else "colour", results.run.manifest.revisions.photo_side
    recipes = [results.model(name).recipe for name in results.models]
    is_brought = any(isinstance(recipe, ForeignRecipe) for recipe in recipes)
    has_others = data.counts["train"] + data.counts["validation"] >= LEAST_EVIDENCE
    return sentences(
        f"The data is {data.name}: {counted(len(data.classes), 'class', 'classes')}, with "
        f"{splits.replace('train', 'training')} images in {colour}",
        f"Each photo was corrupted in its own shape, typically {width} × {height} pixels, and then "
        f"resized by each model. A shorter side of over {side} pixels was first reduced to that"
        if side
        else f"They were corrupted at {width} × {height} pixels",
        f"This report covers the {results.n:,} test images from {results.subset}"
        if results.subset != ALL
        else "",
        "Where a model's preprocessing was settled by evidence, that came from the test images too"
        if is_brought and not has_others
        else "RobustLab made no choice on the test images",
    )


def _preprocessing(results: Results) -> Iterator[str]:
    for model in map(results.model, results.models):
        if isinstance(model.recipe, ForeignRecipe):
            yield " ".join(
                [f"“{model.name}” was trained elsewhere.", *model.repeats[0].record.notes]
            )


def _training(run: Run) -> str:
    study = run.study
    schedules = [model.record.schedule for model in run.models if model.record.schedule]
    drawn = "once" if study.training.method == "plain" else "afresh each time"
    seeds = study.seeds
    versions = listed([f"{name} {version}" for name, version in run.manifest.versions.items()])
    return sentences(
        f"Networks were trained by the {study.training.method} method, for "
        f"{_reach(s.epochs for s in schedules)} epochs at batch size "
        f"{_reach(s.batch_size for s in schedules)} and learning rate "
        f"{_reach(s.learning_rate for s in schedules)}, with any corruption drawn {drawn}"
        if schedules
        else "",
        str(run.manifest.network_trial or "").removesuffix("."),
        ""
        if not any(recipe.needs_training_images for recipe in study.models)
        else f"Each recipe was trained {len(seeds)} times, with seeds {seeds[0]} to {seeds[-1]}"
        if len(seeds) > 1
        else f"Each recipe was trained once, with seed {study.seed}",
        f"The software was {versions}" if versions else "",
    )


def _reach(values: Iterable[float]) -> str:
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(f"{value:g}" for value in (ordered[0], ordered[-1])))


def _testing(results: Results) -> str:
    fill = "with the background"
    if results.run.dataset.spec.background is None:
        is_reflected = results.run.manifest.revisions.corruptions.get("rotate", 1) == 1
        fill = "by reflection" if is_reflected else "by continuing each photo's own edges"
    same = len({run.study.seed for run in results.runs}) == 1
    return sentences(
        f"The models were scored under {counted(len(results.conditions), 'condition')}, "
        f"{'all' if same else 'within each run'} on the same corrupted images",
        *(f"“{each}” stands for {each.chain}" for each in results.conditions if each.name),
        f"Corners that a rotation uncovers are filled {fill}",
        f"Conditions that {Path(benchmark).name} holds used its own images; if it has one "
        f"severity, that is listed as {ONLY_SEVERITY}. Any others are RobustLab's"
        if (benchmark := results.run.study.benchmark)
        else "Severities 1 to 5 are CIFAR-10-C-style, from RobustLab's own implementations, so "
        "they do not compare with figures from that benchmark"
        if profile(results)
        else "",
    )


def _statistics(results: Results) -> str:
    repeated = bool(seed_note(results))
    return sentences(
        "Intervals are 95% Wilson intervals over the test images",
        f"Corrupted tests took nested samples of {extent(sizes)} images, stratified by class and "
        "by the baseline's clean predictions, until each interval reached about "
        f"{100 * REACH:g} points either way, and less at the weak spots. Their intervals are for "
        "the samples' effective sizes"
        if (sizes := results.sample_sizes())
        else "",
        "Two models are compared by the mid-p McNemar test on the same images, with Holm's "
        "correction: among the comparisons with the baseline, or else among all pairs of models "
        "under all conditions. A difference with p ≥ 0.05 is not significant",
        "For a repeated recipe, the accuracy is the mean over its seeds and the interval spans "
        "those of all seeds. McNemar's counts are averaged over pairs of seeds, and a difference "
        "must also pass Welch's test over seeds, uncorrected, at p < 0.05"
        if repeated
        else "This speaks for these trained models: another seed may give other figures, above "
        "all under corruptions not seen in training",
    )
