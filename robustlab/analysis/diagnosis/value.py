"""What a diagnosis found."""

from dataclasses import dataclass
from typing import Any, Literal

from robustlab.analysis.wording import listed, percent
from robustlab.corruptions import CLEAN, Condition
from robustlab.images import Image

# What a chain of one, two or more steps must explain. A long enough one imitates some of any
# difference, even that of other things on other backgrounds.
_LEAST_EXPLAINED = (0.6, 0.6, 0.74, 0.8, 0.84, 0.87)


@dataclass(frozen=True, eq=False)
class Example:
    field: Image
    simulated: Image
    """The home photo under the closest condition."""
    home: Image


@dataclass(frozen=True, eq=False, kw_only=True)
class Diagnosis:
    differs: bool
    """Whether the field's photos differ from home's by more than chance or a trifle."""
    closest: Condition
    """The best chain that was found, however little it explains."""
    closest_explained: float
    faults: tuple[str, ...]
    """Its steps in plain words."""
    plain_backgrounds: tuple[float, float]
    """The fractions of home and of field photos that have one."""
    reduced_to: int | None
    """The shorter side that levels refer to, if photos are larger than that."""
    home_count: int
    field_rows: tuple[int, ...]
    """The field photos that shaped it. They must stay out of any score that judges it."""
    examples: tuple[Example, ...]

    @property
    def outcome(self) -> Literal["fits", "nothing-fits", "alike"]:
        if not self.differs:
            return "alike"
        least = _LEAST_EXPLAINED[min(len(self.closest.steps), len(_LEAST_EXPLAINED)) - 1]
        return "fits" if self.closest_explained >= least else "nothing-fits"

    @property
    def lost_plain_background(self) -> bool:
        """Whether most home photos have one and few of the field's, which nothing else explains."""
        home, field = self.plain_backgrounds
        return self.outcome == "nothing-fits" and home > 0.5 and field < home / 2

    @property
    def condition(self) -> Condition:
        return self.closest if self.outcome == "fits" else CLEAN

    @property
    def explained(self) -> float:
        """The fraction of the distance between home and field that `condition` closes."""
        return self.closest_explained if self.outcome == "fits" else 0

    @property
    def sentence(self) -> str:
        if self.outcome == "alike":
            return "The field's photos show no difference in light, colour, sharpness or noise."
        faults, share = listed(self.faults), percent(self.closest_explained, 0)
        if self.outcome == "fits":
            return f"The field's photos are {faults}. That explains {share} of the difference."
        nearest = f" The closest, {self.closest}, explains only {share}." * bool(self.faults)
        cause = "They may show other objects, backgrounds or viewpoints."
        if self.lost_plain_background:
            home, field = (percent(each, 0) for each in self.plain_backgrounds)
            cause = (
                f"About {field} of them have a plain background, against {home} at home: "
                "try training with background-swap@1..5."
            )
        return (
            "Nothing fits: the field's photos differ, but not as a fault of the camera would make "
            f"them. {cause}{nearest}"
        )

    @property
    def basis(self) -> str:
        text = f"From {self.home_count} home and {len(self.field_rows)} field photos."
        if self.reduced_to and self.closest.steps:
            text += f" Levels are for photos reduced to a shorter side of {self.reduced_to} px."
        return text

    def as_json(self) -> dict[str, Any]:
        return {
            "outcome": self.outcome,
            "condition": self.condition.spelling,
            "explained": round(self.explained, 3),
            "sentence": self.sentence,
            "closest": self.closest.spelling,
            "closest_explained": round(self.closest_explained, 3),
            "reduced_to": self.reduced_to,
        }
