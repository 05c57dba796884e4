"""Fonts for figures, and how much room text takes in them. Lengths are in points."""

import re
from functools import cache

import numpy as np
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from numpy.typing import NDArray

FONT = "DejaVu Sans"
# Characters of that font that neither join, combine nor run from right to left.
_SIMPLE = re.compile("[ -~°-ſ–“”†…→−]+")


def families(text: str) -> list[str]:
    """The default font, then installed ones for the characters that it lacks."""
    return list(dict.fromkeys([FONT, *map(_family_for, text), "sans-serif"]))


def printable(text: str) -> str:
    """Control characters have no glyph, and are not allowed in an SVG."""
    return "".join(" " if character < " " else character for character in text)


def width_of(text: str, size: float, bold: bool = False) -> float:
    return size * sum(_advance(character, bold) for character in printable(text))


def is_simple(text: str) -> bool:
    """Whether it can be set letter by letter."""
    return bool(_SIMPLE.fullmatch(text))


def outline(text: str, bold: bool) -> Path:
    """Simple text at a size of 1, from the origin, with y upward."""
    corners, codes, x = [], [], 0.0
    for character in text:
        glyph_corners, glyph_codes = _glyph(character, bold)
        corners.append(glyph_corners + np.array([x, 0]))
        codes.append(glyph_codes)
        x += _advance(character, bold)
    return Path(np.concatenate(corners), np.concatenate(codes))


def wrap(text: str, width: float, size: float, bold: bool = False, limit: int = 0) -> list[str]:
    """Breaks at spaces and after + and -, or else anywhere. Past `limit` lines, cuts the middle."""
    lines: list[str] = []
    rest = printable(text)
    while len(rest) > (end := max(_fitting(rest, width, size, bold), 1)):
        if len(lines) + 1 == limit:
            half = (width - width_of("…", size, bold)) / 2
            head, tail = (_fitting(part, half, size, bold) for part in (rest, rest[::-1]))
            return [*lines, f"{rest[:head]}…{rest[len(rest) - tail :]}"]
        pause = max(rest.rfind(" ", 0, end + 1), rest.rfind("+", 0, end), rest.rfind("-", 0, end))
        end = pause + 1 if pause > 0 else end
        lines.append(rest[:end].rstrip())
        rest = rest[end:]
    return [*lines, rest] if rest else lines


def _fitting(text: str, width: float, size: float, bold: bool) -> int:
    for count, character in enumerate(text):
        width -= size * _advance(character, bold)
        if width < -0.01:
            return count
    return len(text)


def _font(family: str, bold: bool = False) -> FontProperties:
    return FontProperties(family=[family], weight="bold" if bold else "normal")


@cache
def _glyph(character: str, bold: bool) -> tuple[NDArray[np.float64], NDArray[np.uint8]]:
    corners, codes = text_to_path.get_text_path(_font(FONT, bold), character)
    return np.reshape(corners, (-1, 2)) / text_to_path.FONT_SCALE, np.array(codes, np.uint8)


@cache
def _advance(character: str, bold: bool) -> float:
    font = get_font(findfont(_font(_family_for(character), bold)))
    if not font.get_char_index(ord(character)):
        return 1.2
    font.set_size(100, 72)
    return font.load_char(ord(character)).linearHoriAdvance / 65536 / 100


@cache
def _family_for(character: str) -> str:
    for name in _installed():
        if get_font(findfont(_font(name))).get_char_index(ord(character)):
            return name
    return FONT


@cache
def _installed() -> list[str]:
    """Scalable upright fonts; those that best match the default come first."""
    names = {
        font.name
        for font in fontManager.ttflist
        if font.style == "normal" and font.weight == 400 and "Last Resort" not in font.name
    }
    return sorted(names, key=lambda name: (name != FONT, "Sans" not in name, "Mono" in name, name))
