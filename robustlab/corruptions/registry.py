"""Every corruption, by name, in the order in which lists show them."""

from collections.abc import Mapping
from types import MappingProxyType

from robustlab.corruptions.corruption import Corruption
from robustlab.corruptions.geometry import GEOMETRY
from robustlab.corruptions.noise import NOISE

CORRUPTIONS: Mapping[str, Corruption] = MappingProxyType(
    {corruption.name: corruption for corruption in (*NOISE, *GEOMETRY)}
)
