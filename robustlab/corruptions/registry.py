"""Every corruption, by name, in the order in which lists show them."""

from collections.abc import Mapping
from types import MappingProxyType

from robustlab.corruptions.blur import BLUR
from robustlab.corruptions.clutter import CLUTTER
from robustlab.corruptions.colour import COLOUR
from robustlab.corruptions.corruption import Corruption
from robustlab.corruptions.digital import DIGITAL
from robustlab.corruptions.geometry import GEOMETRY
from robustlab.corruptions.noise import NOISE
from robustlab.corruptions.weather import WEATHER

_FAMILIES = (NOISE, GEOMETRY, BLUR, WEATHER, COLOUR, DIGITAL, CLUTTER)

CORRUPTIONS: Mapping[str, Corruption] = MappingProxyType(
    {corruption.name: corruption for family in _FAMILIES for corruption in family}
)
