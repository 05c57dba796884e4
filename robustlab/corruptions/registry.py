"""Every corruption, by name, in the order in which lists show them."""

from robustlab.corruptions.families.blur import BLUR
from robustlab.corruptions.families.clutter import CLUTTER
from robustlab.corruptions.families.colour import COLOUR
from robustlab.corruptions.families.digital import DIGITAL
from robustlab.corruptions.families.framing import FRAMING
from robustlab.corruptions.families.geometry import GEOMETRY
from robustlab.corruptions.families.lighting import LIGHTING
from robustlab.corruptions.families.noise import NOISE
from robustlab.corruptions.families.weather import WEATHER

_FAMILIES = (NOISE, GEOMETRY, BLUR, LIGHTING, FRAMING, WEATHER, COLOUR, DIGITAL, CLUTTER)

CORRUPTIONS = {each.name: each for family in _FAMILIES for each in family.members}

CAMERA = (
    *("low-light", "over-exposure", "colour-cast", "shadow", "glare", "vignette"),
    *("perspective", "crop", "background-swap"),
)
"""The members of the `camera` suite."""


def in_profile(name: str) -> bool:
    """The profile stays as it is, so that its means can be compared with those of older runs."""
    corruption = CORRUPTIONS[name]
    return corruption.graded and corruption.family not in (LIGHTING.title, FRAMING.title)
