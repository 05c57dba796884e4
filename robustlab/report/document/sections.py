"""The parts of a report. Which ones a run gets depends only on what it holds."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from robustlab.analysis import Results, verdict
from robustlab.analysis.comparison import best_model, differences
from robustlab.analysis.denoisers import variance_sweeps
from robustlab.analysis.groups.traits import Trait
from robustlab.analysis.robustness import landmarks, noise_by_angle, profile
from robustlab.corruptions import Condition
from robustlab.images import Photos
from robustlab.papers.findings import study_findings
from robustlab.papers.string_scores import string_readers
from robustlab.report import class_maps
from robustlab.report.charts import (
    Chart,
    ImageGrid,
    class_scores,
    image_grids,
    papers,
    profiles,
    score_tables,
    scorecards,
    studies,
)
from robustlab.report.charts.accuracy_curves import (
    accuracy_curves,
    confidence_curves,
    curve_corruptions,
    polar_curves,
)
from robustlab.report.charts.calibration import calibration_charts, calibration_words
from robustlab.report.charts.disagreement import version_tables, versions
from robustlab.report.charts.field import field_charts
from robustlab.report.charts.training_curves import histories, training_curves
from robustlab.report.document.methods import methods
from robustlab.report.document.study_listing import study_listing
from robustlab.report.explaining.attacked import ABOUT_ATTACKS, attack_charts
from robustlab.report.explaining.tables import group_tables, worst_case_table

# A report gives charts of single models to the baseline and the strongest few others.
_MOST_FEATURED = 6
_MOST_BARS = 60
_FIRST_PAGE_MODELS = 5
# With more classes than this a confusion matrix fills a page, so a report shows fewer.
_MANY_CLASSES = 12
# With more than this its cells cannot be read, so lists of confused pairs replace all but one.
_UNREADABLE_CLASSES = 40
_PLAIN_ACCURACY = (
    "These figures and the paired tests count every image alike, so a model that ignores the rare "
    "classes does well in them. Choose by the verdict, which uses balanced accuracy."
)
# How many charts of each section count as key charts.
_KEY_SECTIONS = {
    "published": 1,
    "field": 3,
    "accuracy": 4,
    "profile": 2,
    "attacks": 1,
    "noise-by-angle": 1,
    "turns": 1,
    "variance": 3,
    "strings": 6,
}


@dataclass(frozen=True, eq=False)
class Section:
    """Shown as `headline`, `doubts`, `bullets`, `paragraphs`, `charts` and `code`."""

    key: str
    title: str
    build: Callable[[], Iterable[Chart | None]] = tuple
    headline: str = ""
    doubts: tuple[str, ...] = ()
    bullets: tuple[str, ...] = ()
    paragraphs: tuple[str, ...] = ()
    code: str = ""

    @cached_property
    def charts(self) -> tuple[Chart, ...]:
        return tuple(chart for chart in self.build() if chart)


def report_sections(
    results: Results,
    images: Photos | None = None,
    traits: tuple[Trait, ...] = (),
    heat_maps: tuple[ImageGrid, ...] = (),
) -> list[Section]:
    """Those that the results can fill. Without the test images there are no grids of them."""
    sections = list(_verdict_sections(results, images))
    if results.models:
        sections += _chart_sections(results, images, traits, heat_maps)
    return [
        *sections,
        Section(
            "methods",
            "Methods",
            lambda: [studies.models_table(results)],
            paragraphs=methods(results),
        ),
        *(
            Section(
                f"study-{number}" if number > 1 else "study",
                f"The study of run {number}" if len(results.runs) > 1 else "The study",
                paragraphs=(
                    "To repeat it, save this as study.toml beside the data and enter "
                    "“robustlab run study.toml”.",
                ),
                code=study_listing(run.study),
            )
            for number, run in enumerate(results.runs, 1)
        ),
    ]


def _verdict_sections(results: Results, images: Photos | None) -> Iterator[Section]:
    """The first stands alone, on a page of its own."""
    found = study_findings(results)

    def evidence() -> Iterator[Chart | None]:
        if found.ranking:
            yield scorecards.scorecard(results, _FIRST_PAGE_MODELS)
        if images is not None:
            yield scorecards.family_examples(results, images)

    yield Section(
        "findings",
        "Verdict",
        evidence,
        headline=found.headline,
        doubts=tuple(doubt.text for doubt in found.doubts),
        bullets=found.reasons,
    )
    if notes := (*found.remarks, *results.run.dataset.notes):
        yield Section("notes", "Notes", paragraphs=notes)


def key_charts(results: Results, images: Photos | None = None) -> Iterator[Chart]:
    """The few that tell the story, for a run's own folder."""
    if not results.models:
        return
    for section in _chart_sections(results, images):
        if section.key in _KEY_SECTIONS:
            yield from section.charts[: _KEY_SECTIONS[section.key]]
    focus = _focus(results)
    yield from _confusion(results, _rivals(results, focus), [focus])
    yield class_scores.error_bars(
        results, focus, _featured(results), limit=_MOST_BARS // _MOST_FEATURED
    )
    if images is not None:
        yield from _mistakes(results, images, [focus])


def _single_landmarks(results: Results) -> list[Condition]:
    return [each for each in landmarks(results) if len(each.steps) < 2] or [*landmarks(results)]


def _focus(results: Results) -> Condition:
    """The landmark to show in detail: where a fix gains most or, with none, the hardest."""

    def interest(condition: Condition) -> tuple[bool, float, float]:
        score = results.score(results.baseline or "", condition)
        loss = 1 - score.value if score else 0
        return bool(condition.steps), _clear_gain(results, condition), loss

    return max(_single_landmarks(results), key=interest)


def _clear_gain(results: Results, condition: Condition) -> float:
    """Of the best model over the baseline."""
    tests = differences(results)
    found = tests.get((best_model(results, condition) or "", results.baseline or "", condition))
    return found.gain if found and found.is_clear_gain else 0


def _chart_sections(
    results: Results,
    images: Photos | None,
    traits: tuple[Trait, ...] = (),
    heat_maps: tuple[ImageGrid, ...] = (),
) -> Iterator[Section]:
    models, curves = _featured(results), curve_corruptions(results)
    conditions = _single_landmarks(results)
    if published := papers.published_table(results):
        yield Section("published", "Against the published figures", lambda: [published])
    if in_field := field_charts(results):
        yield Section("field", "Field sets and fixes", lambda: in_field)
    caveat = () if verdict(results).metric == "accuracy" else (_PLAIN_ACCURACY,)
    yield Section("accuracy", "Accuracy", lambda: _accuracy(results, curves), paragraphs=caveat)
    if len(results.models) > 1:
        yield Section(
            "differences", "Paired tests", lambda: [score_tables.difference_table(results)]
        )
    if versions(results):
        yield Section("disagreement", "Disagreement", lambda: version_tables(results))
    if regressions := scorecards.regression_table(results):
        yield Section("regressions", "Regressions", lambda: [regressions])
    if sources := score_tables.source_table(results):
        yield Section("sources", "Each source", lambda: [sources])
    if profile(results):
        yield Section(
            "profile",
            "Robustness profile",
            lambda: [
                profiles.corruption_error_table(results),
                *(profiles.profile_map(results, model) for model in models),
            ],
        )
    if breaking := profiles.breaking_point_table(results):
        yield Section("breaking-points", "Breaking points", lambda: [breaking])
    if worst := worst_case_table(results):
        yield Section("worst-case", "Worst case over a range", lambda: [worst])
    if results.attacks:
        yield Section(
            "attacks", "Attacks", lambda: attack_charts(results, images), paragraphs=ABOUT_ATTACKS
        )
    if noise_by_angle(results):
        yield Section(
            "noise-by-angle",
            "Noise by angle",
            lambda: [profiles.noise_by_angle_map(results, model) for model in models],
        )
    if swaps := class_scores.swaps_table(results):
        yield Section("turns", "Rotations and flips", lambda: [polar_curves(results), swaps])
    if variance_sweeps(results):
        yield Section("variance", "Retained variance", lambda: studies.variance_curves(results))
    if string_readers(results):
        yield Section("strings", "Strings", lambda: _strings(results, images))
    if curves:
        yield Section(
            "confidence", "Confidence", lambda: [confidence_curves(results, c) for c in curves]
        )
    chosen = [m for m in dict.fromkeys((verdict(results).recommended, results.baseline)) if m]
    yield Section(
        "calibration",
        "Calibration",
        lambda: calibration_charts(results, chosen, conditions),
        paragraphs=calibration_words(results, chosen),
    )
    yield Section("confusion", "Confusion", lambda: _confusion(results, models, conditions))
    yield Section("classes", "Classes", lambda: _classes(results, models, conditions))
    if images is not None:
        yield Section("mistakes", "Mistakes", lambda: _mistakes(results, images, conditions))
    if traits:
        pairs = [(model, each) for each in conditions for model in _rivals(results, each)]
        tables, said = group_tables(results, traits, pairs)
        yield Section("groups", "Groups of mistakes", lambda: tables, paragraphs=said)
    if heat_maps:
        yield Section("heat-maps", "Heat maps", lambda: heat_maps)
    if trained := histories(results):
        yield Section(
            "training",
            "Training",
            lambda: [training_curves(trained, "loss"), training_curves(trained, "accuracy")],
        )


def _featured(results: Results) -> list[str]:
    def strength(model: str) -> tuple[bool, float]:
        scores = (results.score(model, condition) for condition in landmarks(results))
        return model == results.baseline, sum(score.value for score in scores if score)

    strongest = sorted(results.models, key=strength, reverse=True)[:_MOST_FEATURED]
    return [model for model in results.models if model in strongest]


def _rivals(results: Results, condition: Condition) -> list[str]:
    """The baseline and the best model under the condition, which may be one and the same."""
    names = dict.fromkeys((results.baseline, best_model(results, condition)))
    return [name for name in names if name and results.scored(name, condition)]


def _accuracy(results: Results, curves: list[str]) -> Iterator[Chart]:
    yield from (accuracy_curves(results, corruption) for corruption in curves)
    if not curves:
        yield score_tables.accuracy_bars(results)
    yield score_tables.accuracy_table(results)


def _strings(results: Results, images: Photos | None) -> Iterator[Chart]:
    for part in results.by_source():
        for model in string_readers(part):
            yield papers.string_curves(part, model)
            yield papers.string_curves(part, model, whole=True)
            if images is not None:
                yield papers.string_examples(part, images, model)


def _confusion(results: Results, models: list[str], conditions: list[Condition]) -> Iterator[Chart]:
    if len(results.classes) > _UNREADABLE_CLASSES:
        for condition in conditions:
            for model in _rivals(results, condition):
                yield class_scores.confused_pairs_table(results, model, condition)
        focus = _focus(results)
        yield class_maps.confusion_map(results, _rivals(results, focus)[0], focus)
        return
    for condition in conditions:
        maps = class_maps.confusion_maps(results, condition)
        rivals = _rivals(results, condition)
        shown = models if len(results.classes) <= _MANY_CLASSES else rivals
        yield from (maps[model] for model in shown if model in maps)
    for condition in conditions:
        if condition.steps and _clear_gain(results, condition):
            baseline, best = _rivals(results, condition)
            yield class_maps.confusion_difference(results, best, baseline, condition)


def _classes(results: Results, models: list[str], conditions: list[Condition]) -> Iterator[Chart]:
    for condition in conditions:
        yield class_scores.error_bars(results, condition, models, limit=_MOST_BARS // len(models))
    focus = _focus(results)
    yield score_tables.condition_table(results, focus)
    for model in _rivals(results, focus)[:1]:
        yield class_maps.error_grid(results, model)
        yield class_scores.class_table(results, model, focus)
        if len(results.classes) <= _UNREADABLE_CLASSES:
            yield class_scores.confused_pairs_table(results, model, focus)


def _mistakes(results: Results, images: Photos, conditions: list[Condition]) -> Iterator[Chart]:
    for condition in conditions:
        for model in _rivals(results, condition):
            yield image_grids.image_grid(
                results, images, model, condition, mistakes_only=True, limit=20
            )
        if 1 < len(results.models) <= _MOST_FEATURED and condition.steps:
            yield image_grids.predictions_grid(results, images, condition, limit=10)
