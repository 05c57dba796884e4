"""Class names: their order, and which spellings mean the same class."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

_DIGITS = re.compile(r"[0-9]+")
_FLOAT = re.compile(r"-?[0-9]+([.,]0+|([.,][0-9]+)?[eE]\+[0-9]{1,2})")


def natural_key(name: str) -> str:
    """Sorts 2 before 10, and ignores case unless nothing else differs.

    One string, because folders of 100,000 names sort several times faster by it than by natsort.
    """
    return f"{_DIGITS.sub(_padded, name.casefold())}\0{name}"


def _padded(number: re.Match[str]) -> str:
    return number[0].zfill(20)


def printable(name: str) -> str:
    """A file's name need not be valid Unicode, and could then be neither shown nor saved."""
    return name.encode(errors="backslashreplace").decode()


def some_of(names: Sequence[str], most: int = 5) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def class_name(value: object) -> str:
    """A label from a table or an array, where 3, "3.0", "3e+00" and b"3" are all "3"."""
    text = (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip()
    if _FLOAT.fullmatch(text) and (number := float(text.replace(",", "."))).is_integer():
        return str(int(number))
    return text


def common_spellings(
    groups: Iterable[Collection[str]], *, letters_differ: bool = True
) -> dict[str, str]:
    """Maps each name in `groups` (splits or sources) to its class's one name.

    `Cat` in one group is `cat` in another, and `07` is `7`, unless some group has both.
    With `letters_differ`, the single letters `A` and `a` are two classes even so.
    """
    spellings: dict[str, list[str]] = defaultdict(list)
    distinct = set()
    for group in groups:
        seen = set()
        for name in sorted(group):
            loose = _loosely(name, letters_differ)
            if loose in seen:
                distinct.add(loose)
            seen.add(loose)
            spellings[loose].append(name)
    return {
        name: _tidy(name if loose in distinct else names[0])
        for loose, names in spellings.items()
        for name in names
    }


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", printable(name))  # macOS stores accents decomposed


def _loosely(name: str, letters_differ: bool) -> str:
    name = " ".join(_tidy(name).split())
    if name.isdecimal():
        return name.lstrip("0")
    return name if letters_differ and len(name) == 1 else name.casefold()


def encode(names: Sequence[str], codes: dict[str, int]) -> NDArray[np.int64]:
    return np.fromiter(map(codes.__getitem__, names), np.int64, len(names))
