"""Measuring the drawings in a dataset."""

from robustlab.data.framing import Framing
from robustlab.images import Images, Keys


def describe_ink(framing: Framing, images: Images, keys: Keys, sample: Images) -> Framing:
    return framing
