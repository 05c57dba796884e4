"""Every corruption, by name, in the order in which lists show them."""

from robustlab.corruptions.families.blur import BLUR
from robustlab.corruptions.families.clutter import CLUTTER
from robustlab.corruptions.families.colour import COLOUR
from robustlab.corruptions.families.digital import DIGITAL
from robustlab.corruptions.families.geometry import GEOMETRY
from robustlab.corruptions.families.noise import NOISE
from robustlab.corruptions.families.weather import WEATHER

_FAMILIES = (NOISE, GEOMETRY, BLUR, WEATHER, COLOUR, DIGITAL, CLUTTER)

CORRUPTIONS = {each.name: each for family in _FAMILIES for each in family.members}
