"""A study's TOML, set close enough for a page."""

import re

import tomli_w

from robustlab.study import Study, study_toml, without_folders

_LINE = 96
_ONE_TEXT_A_LINE = re.compile(r'^(\w+) = \[\n((?:    ".*",\n)+)\]$', re.MULTILINE)


def study_listing(study: Study) -> str:
    """It reads back as the same study, but for its folders, which readers should not see."""
    toml = _ONE_TEXT_A_LINE.sub(_filled, study_toml(without_folders(study).changed(published=())))
    if not study.published:
        return toml
    figures = (each.model_dump(mode="json", exclude_defaults=True) for each in study.published)
    rows = "".join(f"    {{ {_inline(tomli_w.dumps(figure))} }},\n" for figure in figures)
    keys, gap, tables = toml.rstrip("\n").partition("\n\n")
    return f"{keys}\npublished = [\n{rows}]{gap}{tables}\n"


def _inline(table: str) -> str:
    return table.rstrip("\n").replace("\n", ", ")


def _filled(array: re.Match[str]) -> str:
    name, lines = array[1], array[2].split("\n")[:-1]
    if len(short := f"{name} = [{' '.join(map(str.strip, lines))[:-1]}]") <= _LINE:
        return short
    rows = lines[:1]
    for line in lines[1:]:
        joined = f"{rows[-1]} {line.strip()}"
        rows[-1:] = [joined] if len(joined) <= _LINE else [rows[-1], line]
    return "\n".join([f"{name} = [", *rows, "]"])
