"""JSON and XML as rows of a table, however a labelling tool has nested them."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any
from xml.etree.ElementTree import Element

from robustlab.data.readers.stored import SPLIT_WORDS

Record = dict[str, Any]
NamesFile = Callable[[str], bool]

SEVERAL = "\x1f"
"""Joins the values of a cell that has more than one."""

_SAMPLE = 200
_NOT_ANNOTATIONS = {"predictions", "drafts"}
# What Label Studio, Labelbox and Vertex AI call a label.
_LABEL_KEYS = {"choices", "radio_answer", "classificationAnnotation", "classificationAnnotations"}
_NAME_KEYS = {"name", "displayName"}


def as_rows(records: list[Record]) -> list[list[str]]:
    """A header and then a row for each record, with a column for each path to a plain value."""
    flat = []
    for record in records:
        cells: dict[tuple[str, ...], dict[str, None]] = defaultdict(dict)
        for path, text in _leaves(record, ()):
            cells[path][text] = None
        flat.append({path: SEVERAL.join(texts) for path, texts in cells.items()})
    paths = list(dict.fromkeys(path for cells_of_row in flat for path in cells_of_row))
    return [list(map(_heading, paths)), *([row.get(path, "") for path in paths] for row in flat)]


def _leaves(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(value, dict):
        for key in [] if value.get("was_cancelled") else value:
            if key not in _NOT_ANNOTATIONS:
                yield from _leaves(value[key], (*path, key))
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, path)
    elif value is not None and value == value:  # NaN is how pandas says None
        yield path, str(value).strip()


def _heading(path: tuple[str, ...]) -> str:
    key = path[-2] if path[-1] in _NAME_KEYS and len(path) > 1 else path[-1]
    return "label" if key in _LABEL_KEYS else key


def records_in(content: Any, names_file: NamesFile) -> list[Record]:
    """A record for each image that parsed JSON mentions."""
    if isinstance(content, list):
        records = list(map(_record, content))
        return records if _mentions(records, names_file) else []
    if not isinstance(content, dict):
        return []
    if _are_records(content.get("images")) and _are_records(content.get("annotations")):
        return _from_coco(content)
    if isinstance(content.get("columns"), list) and "data" in content:  # pandas, by "split"
        return [dict(zip(map(str, content["columns"]), r, strict=True)) for r in content["data"]]
    if records := _from_columns(content, names_file) or _from_file_lists(content, names_file):
        return records
    first = list(islice(content.items(), _SAMPLE))
    if 2 * sum(names_file(key) for key, _ in first) > len(first):
        return [
            {"key": key, **(value if isinstance(value, dict) else {"label": value})}
            for key, value in content.items()
        ]
    if all(
        isinstance(v, dict) and any(_is_file(x, names_file) for x in v.values()) for _, v in first
    ):
        return list(map(_record, content.values()))
    return _from_wrapper(content, names_file)


def _record(item: Any) -> Record:
    if isinstance(item, dict):
        return item
    values = item if isinstance(item, list) else [item]
    return {f"column {number}": value for number, value in enumerate(values, 1)}


def _is_file(value: Any, names_file: NamesFile) -> bool:
    return isinstance(value, str) and not value.isdecimal() and names_file(value)


def _mentions(values: list[Any], names_file: NamesFile) -> bool:
    return any(names_file(text) for _, text in _leaves(values[:_SAMPLE], ()))


def _are_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _from_coco(content: Record) -> list[Record]:
    names = {category["id"]: category["name"] for category in content.get("categories", ())}
    labels = defaultdict(list)
    for annotation in content["annotations"]:
        category = annotation.get("category_id")
        labels[annotation["image_id"]].append(names.get(category, category))
    # What is in a box is not said to be the class of the whole image.
    key = "object" if any(each.get("bbox") for each in content["annotations"]) else "label"
    return [{"file": image["file_name"], key: labels[image["id"]]} for image in content["images"]]


def _from_columns(content: Record, names_file: NamesFile) -> list[Record]:
    """{"file": [...], "label": [...]}, or with pandas's row numbers as keys."""
    if len({type(column) for column in content.values()}) != 1:
        return []
    columns = [list(c.values()) if isinstance(c, dict) else c for c in content.values()]
    if not isinstance(columns[0], list) or len(set(map(len, columns))) != 1:
        return []
    of_files = [any(_is_file(cell, names_file) for cell in c[:_SAMPLE]) for c in columns]
    if all(of_files) or not any(of_files):
        return []
    return [dict(zip(content, row, strict=True)) for row in zip(*columns, strict=True)]


def _from_file_lists(content: Record, names_file: NamesFile) -> list[Record]:
    """{"cat": [files], "dog": [files]}."""
    lists = content.values()
    if not all(
        isinstance(files, list) and all(isinstance(f, str) for f in files) for files in lists
    ):
        return []
    if not any(_is_file(file, names_file) for files in lists for file in files[:_SAMPLE]):
        return []
    key = "split" if all(name.lower() in SPLIT_WORDS for name in content) else "label"
    return [{"file": file, key: name} for name, files in content.items() for file in files]


def _from_wrapper(content: Record, names_file: NamesFile) -> list[Record]:
    """The records lie further in, perhaps under their splits or beside a list of `classes`."""
    classes = content.get("classes")
    records = []
    for key, value in content.items():
        for record in [] if key == "classes" else records_in(value, names_file):
            label = record.get("label")
            if isinstance(classes, list) and isinstance(label, int) and 0 <= label < len(classes):
                record["label"] = classes[label]
            records.append({"split": key, **record} if key.lower() in SPLIT_WORDS else record)
    return records


def from_xml(element: Element) -> Any:
    """As JSON would have it: attributes and lists of children by name, or else the text."""
    children = defaultdict(list)
    for child in element:
        children[child.tag].append(from_xml(child))
    return {**element.attrib, **children} or element.text
