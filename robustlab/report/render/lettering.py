"""Fonts for figures, and line breaks, which matplotlib makes only at spaces and figure edges.

Lengths are in points, before the figure is scaled to its size.
"""

from functools import cache

from matplotlib import rcParams
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font

FONT = "DejaVu Sans"
TITLE, BODY, SMALL, TINY = 10.5, 8.5, 7.5, 6.5
LEADING = 1.3


def scaled(length: float) -> float:
    """As matplotlib must be given it for the figure being drawn."""
    return length * float(rcParams["font.size"]) / BODY


def families(text: str) -> list[str]:
    """The default font, then installed ones for the characters that it lacks."""
    return list(dict.fromkeys([FONT, *map(_family_for, printable(text)), "sans-serif"]))


def printable(text: str) -> str:
    """Control characters have no glyph, and are not allowed in an SVG."""
    return "".join(" " if character < " " else character for character in text)


def width_of(text: str, size: float, bold: bool = False) -> float:
    """Of its longest line."""
    return size * max(sum(_advance(each, bold) for each in line) for line in text.split("\n"))


def wrap(text: str, width: float, size: float, bold: bool = False, limit: int = 0) -> str:
    """Breaks at spaces and after + and -, or else anywhere. Past `limit` lines, cuts the middle."""
    lines: list[str] = []
    rest = printable(text)
    while len(rest) > (end := max(_fitting(rest, width, size, bold), 1)):
        if len(lines) + 1 == limit:
            half = (width - width_of("…", size, bold)) / 2
            head, tail = (_fitting(part, half, size, bold) for part in (rest, rest[::-1]))
            return "\n".join([*lines, f"{rest[:head]}…{rest[len(rest) - tail :]}"])
        pause = max(rest.rfind(" ", 0, end + 1), rest.rfind("+", 0, end), rest.rfind("-", 0, end))
        end = pause + 1 if pause > 0 else end
        lines.append(rest[:end].rstrip())
        rest = rest[end:]
    return "\n".join([*lines, rest]).rstrip("\n")


def _fitting(text: str, width: float, size: float, bold: bool) -> int:
    for count, character in enumerate(text):
        width -= size * _advance(character, bold)
        if width < -0.01:
            return count
    return len(text)


def _font(family: str, bold: bool = False) -> FontProperties:
    return FontProperties(family=[family], weight="bold" if bold else "normal")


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
