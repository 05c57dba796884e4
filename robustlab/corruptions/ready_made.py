"""Conditions that come with a name. Runs store the steps too, so these are free to change."""

from typing import NamedTuple


class ReadyMade(NamedTuple):
    chain: str
    description: str


# Steps follow the light: the scene, the lens, the sensor, and then the file.
READY_MADE = {
    "cheap-webcam": ReadyMade(
        "colour-cast@1+vignette@1+gaussian-blur@1+contrast=0.8+gaussian-noise=6+jpeg=40",
        "A soft lens, a poor white balance, a little noise and heavy compression.",
    ),
    "night": ReadyMade(
        "colour-cast@2+glare@2+motion-blur@1+low-light@4",
        "Little light from coloured lamps, and a slow shutter.",
    ),
    "sunlight": ReadyMade(
        "shadow@3+glare@2+over-exposure@2", "Hard shadows, glare and burnt-out highlights."
    ),
    "handheld": ReadyMade(
        "perspective=0..25+rotate=-12..12+crop=0.8..1+motion-blur@1",
        "A hurried snapshot: tilted, off centre and shaken.",
    ),
    "security-camera": ReadyMade(
        "perspective@2+saturate=0.5+vignette@1+pixelate=0.5+low-light@1+jpeg=30",
        "A slanted view at a low resolution, with dull colours.",
    ),
    "scanner": ReadyMade(
        "rotate=-3..3+gaussian-blur=0.5+contrast=1.3+over-exposure=0.3+gaussian-noise=3+jpeg=60",
        "A slightly skewed page, with hard contrast and some grain.",
    ),
}
