"""What is worth showing first, and where more training or scoring would help."""

from dataclasses import replace

from robustlab.analysis import Results
from robustlab.analysis.comparison import best_model
from robustlab.analysis.robustness import landmarks
from robustlab.analysis.wording import percent
from robustlab.corruptions import CLEAN, Condition
from robustlab.report.charts import HeatMap, Selection
from robustlab.report.class_maps import confusion_maps
from robustlab.study import SUITES, recipe_against
from robustlab.study.runs.run import UNSCORED

# With more test images than this, counts are too long for the cells of a small matrix.
_MOST_COUNTED = 1500


def small_confusion_maps(results: Results, condition: Condition) -> dict[str, HeatMap]:
    """Percentages that would round to nothing are left to their colour."""

    def uncluttered(chart: HeatMap) -> HeatMap:
        return replace(chart, text=lambda *at: chart.text(*at) if chart.values[at] > 0.5 else "")

    maps = confusion_maps(results, condition, in_percent=results.n > _MOST_COUNTED)
    return {model: uncluttered(chart) for model, chart in maps.items()}


def telling_condition(results: Results) -> Condition:
    """The first landmark that hurts the baseline. A chain says less about the cause."""
    baseline = results.baseline or ""
    return min(
        landmarks(results),
        key=lambda each: (not _hurts(results, baseline, each), not each.steps, len(each.steps)),
    )


def telling_pair(results: Results, condition: Condition) -> tuple[str, str]:
    """The best rival of the baseline, and the baseline. One model alone is paired with itself."""
    scored = results.models_under(condition)
    baseline = results.baseline if results.baseline in scored else scored[0]
    rivals = tuple(model for model in scored if model != baseline)
    return best_model(results, condition, rivals) or baseline, baseline


def is_weak(results: Results, model: str, condition: Condition) -> bool:
    """Whether the model falls clearly below its clean score, and a remedy could be trained."""
    can_train = results.run.dataset.counts["train"] and not condition.attack
    if not (can_train and _hurts(results, model, condition)):
        return False
    remedy = recipe_against(condition).name
    return all(recipe.name != remedy for recipe in results.run.study.models)


def unscored(results: Results, suite: str) -> list[Condition]:
    """The conditions of a suite that some model of the first run has no predictions for."""
    return [
        condition
        for condition in SUITES[suite]()
        if any(condition not in model.predictions for model in results.run.models)
    ]


def cell_of(results: Results, model: str, condition: Condition, image: int) -> Selection:
    """The cell of the confusion matrix that a test image falls in."""
    predicted = results.scored(model, condition)[0].predictions[condition].predicted[image]
    return Selection(
        model,
        condition,
        int(results.run.test.labels[image]),
        min(int(predicted), len(results.classes)),
    )


def predictions_for(results: Results, shown: str, condition: Condition, image: int) -> list[str]:
    """A test image's true class, then the prediction of each model that saw it as `shown` did."""
    lines = [f"True class: {results.classes[results.run.test.labels[image]]}"]
    for model in (shown,) if condition.attack else results.models_under(condition):
        said = results.scored(model, condition)[0].predictions[condition]
        if said.predicted[image] == UNSCORED:
            continue
        confidence = percent(float(said.confidence[image]), 0)
        lines.append(
            f"{model}: {results.predicted_name(model, said.predicted[image])} ({confidence})"
        )
    return lines


def _hurts(results: Results, model: str, condition: Condition) -> bool:
    score, clean = results.score(model, condition), results.score(model, CLEAN)
    return bool(condition.steps and score and (not clean or score.high < clean.low))
