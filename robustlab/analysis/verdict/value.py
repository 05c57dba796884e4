"""The verdict as a value, from which sentences, reports, JSON and exit codes all come."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from robustlab.analysis.field import FieldGap, FixOutcome
from robustlab.analysis.metric import Metric
from robustlab.analysis.results import Score
from robustlab.corruptions import Condition
from robustlab.study.fields.records import FieldRecord


@dataclass(frozen=True, slots=True)
class Doubt:
    code: Literal[
        "offline",
        "few-images",
        "leak",
        "chance",
        "unbalanced",
        "unreadable",
        "incomplete",
        "absent-classes",
        "conflicting-labels",
        "reviewed",
        "field",
    ]
    text: str


@dataclass(frozen=True, slots=True)
class Standing:
    model: str
    overall: Score
    """Over the tests that matter, with clean images as one family among them."""
    clean: Score | None
    mean: Score | None
    """Over all corrupted conditions."""
    beats_chance: bool


@dataclass(frozen=True, slots=True)
class WeakSpot:
    """The worst level of a corruption that clearly costs a model a tenth of its clean score."""

    model: str
    condition: Condition
    score: float
    clean_score: float
    images: int


@dataclass(frozen=True, slots=True)
class Regression:
    """Where a model is significantly below the baseline."""

    model: str
    condition: Condition | Literal["mean"]
    score: float
    baseline_score: float
    p: float

    @property
    def loss(self) -> float:
        return self.baseline_score - self.score


@dataclass(frozen=True, slots=True)
class Verdict:
    """Scores are in the `metric`, from 0 to 1."""

    metric: Metric
    chance: float
    """What guessing scores."""
    headline: str
    baseline: str | None = None
    recommended: str | None = None
    """None if the evidence supports no model; the doubts then say why."""
    tests: tuple[Condition, ...] = ()
    """Those that the ranking rests on."""
    ranking: tuple[Standing, ...] = ()
    """The best first."""
    weak_spots: tuple[WeakSpot, ...] = ()
    """The recommended model's first, and each model's worst first."""
    regressions: tuple[Regression, ...] = ()
    sampled: bool = False
    """Whether some tests were scored on only a part of the images."""
    doubts: tuple[Doubt, ...] = ()
    reasons: tuple[str, ...] = ()
    """Sentences on the choice, its cost, its weak spots and the regressions."""
    remarks: tuple[str, ...] = ()
    """What else the run shows."""
    fields: tuple[FieldRecord, ...] = ()
    field_gaps: tuple[FieldGap, ...] = ()
    fixes: tuple[FixOutcome, ...] = ()

    @property
    def sentences(self) -> tuple[str, ...]:
        return (*(doubt.text for doubt in self.doubts), *self.reasons, *self.remarks)

    def __str__(self) -> str:
        return "\n".join([self.headline, *(f"- {sentence}" for sentence in self.sentences)])

    def as_json(self) -> dict[str, Any]:
        """The contents of verdict.json."""
        return {
            "metric": self.metric,
            "chance": self.chance,
            "baseline": self.baseline,
            "recommended": self.recommended,
            "headline": self.headline,
            "doubts": [asdict(doubt) for doubt in self.doubts],
            "tests": [str(test) for test in self.tests],
            "sampled": self.sampled,
            "ranking": [
                {
                    "model": each.model,
                    "overall": each.overall.value,
                    "clean": each.clean.value if each.clean else None,
                    "mean": each.mean.value if each.mean else None,
                    "beats_chance": each.beats_chance,
                }
                for each in self.ranking
            ],
            "weak_spots": [_spelt(spot) for spot in self.weak_spots],
            "regressions": [_spelt(each) | {"loss": each.loss} for each in self.regressions],
            "fields": [_field(each, self.field_gaps) for each in self.fields],
            "fixes": [each.as_json() for each in self.fixes],
            "sentences": list(self.sentences),
        }


def _field(field: FieldRecord, gaps: tuple[FieldGap, ...]) -> dict[str, Any]:
    return {
        "name": field.name,
        "images": field.count,
        "labelled": field.is_labelled,
        "diagnosis": field.diagnosis and field.diagnosis.model_dump(mode="json"),
        "models": [each.as_json() for each in gaps if each.field == field.name],
    }


def _spelt(entry: WeakSpot | Regression) -> dict[str, Any]:
    return asdict(entry) | {"condition": str(entry.condition)}
