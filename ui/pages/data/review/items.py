"""What there is to review, in one form for every kind of finding."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from robustlab.analysis.audit import Duplicates, Oddities, Suspects
from robustlab.data import Dataset
from robustlab.data.audit.decisions import split_name
from robustlab.data.request import Decision
from robustlab.images import Image


@dataclass(frozen=True, slots=True)
class Item:
    row: int
    caption: str
    reason: str = ""
    twin: int | None = None
    suggested: str | None = None


def class_of(dataset: Dataset, row: int) -> str:
    return dataset.classes[int(dataset.labels[row])]


def twin_items(found: Duplicates) -> list[Item]:
    dataset, items = found.dataset, []
    for (row, twin), similarity in zip(
        found.pairs.tolist(), found.similarities.tolist(), strict=True
    ):
        label, other = class_of(dataset, row), class_of(dataset, twin)
        splits = " | ".join(dict.fromkeys(split_name(dataset, each) for each in (row, twin)))
        reason = f"Twins, with a similarity of {similarity:.2f}"
        if label == other:
            items.append(Item(row, splits, reason, twin))
        else:
            items.append(Item(row, f"{label} | {other}", f"{reason} and two labels", twin, other))
    return items


def suspect_items(found: Suspects) -> list[Item]:
    dataset, items = found.dataset, []
    columns = found.rows.tolist(), found.suggested.tolist(), found.scores.tolist()
    for row, suggested, score in zip(*columns, strict=True):
        label, other = class_of(dataset, row), dataset.classes[suggested]
        chance = "under 1%" if score > 0.99 else f"{1 - score:.0%}"
        reason = f"Looks like “{other}”. Its label has a probability of {chance}"
        items.append(Item(row, f"{label}: {other}?", reason, suggested=other))
    return items


def odd_items(found: Oddities) -> list[Item]:
    return [Item(each.row, each.reason, each.reason.capitalize()) for each in found.images]


def plain_items(dataset: Dataset, rows: Sequence[int]) -> list[Item]:
    return [Item(row, class_of(dataset, row)) for row in rows]


def decision_words(decision: Decision | None) -> str:
    if decision is None:
        return ""
    return {"keep": "kept", "leave out": "left out"}.get(decision.action, f"now {decision.label}")


def picture(dataset: Dataset, item: Item, decisions: dict[int, Decision]) -> Image:
    """Twins side by side. An image that is left out is dimmed."""
    rows = [item.row] if item.twin is None else [item.row, item.twin]
    images = dataset.images[rows]
    images[[row in decisions and decisions[row].action == "leave out" for row in rows]] //= 4
    return np.hstack(list(images))
