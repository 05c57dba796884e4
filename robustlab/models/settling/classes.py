"""Which of a model's outputs stands for which of the data's classes."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from robustlab.data.classes import natural_key
from robustlab.errors import RobustLabError
from robustlab.models.files.classifier import ForeignModel
from robustlab.models.files.metadata import read_class_names
from robustlab.models.files.options import ModelOptions
from robustlab.models.settling.outcome import AS_SET, Sample

_PLACEHOLDER = re.compile(r"(label|class|output)?\d+")
_NAME_THEM = "Give a file that names its outputs in order, one a line (--classes FILE)."


@dataclass(frozen=True, slots=True)
class ClassOrder:
    outputs: tuple[int, ...]
    """The model's output for each of the data's classes."""
    names: tuple[str, ...] = field(compare=False)
    """Of every output. Those that the data has are spelt as it spells them."""
    label: str = field(compare=False)
    """Follows "classes"."""
    source: str | None = field(default=None, compare=False)
    """None for a guess."""

    @property
    def extra(self) -> list[int]:
        return sorted(set(range(len(self.names))) - set(self.outputs))

    @classmethod
    def unnamed(
        cls, outputs: Sequence[int], classes: Sequence[str], count: int, label: str
    ) -> ClassOrder:
        known = dict(zip(outputs, classes, strict=True))
        numbered = all(name.isdecimal() and int(name) == at for at, name in known.items())
        other = "{}" if numbered else "output {}"
        names = tuple(known.get(at, other.format(at)) for at in range(count))
        return cls(tuple(outputs), names, label)


def class_orders(
    model: ForeignModel, given: ModelOptions, sample: Sample, outputs: int
) -> list[ClassOrder]:
    """The one order that is stated, or else the usual ones."""
    classes, count = sample.task.classes, max(outputs, 2)
    if count < len(classes):
        raise RobustLabError(
            f"{model.name} tells {count:,} classes apart, but the data has {len(classes):,}. "
            "Open the data that it was trained for."
        )
    if given.classes:
        listed = given.classes
        names = read_class_names(listed) if isinstance(listed, str) else listed
        if len(names) != count:
            raise RobustLabError(
                f"{model.name} has {count:,} classes, but {len(names):,} are named. {_NAME_THEM}"
            )
        return [_by_name(model.name, names, classes, AS_SET)]
    if given.class_order:
        if count != len(classes):
            raise _unnamed(model.name, count, classes)
        return [_sorted(classes, given.class_order, AS_SET)]
    stated = model.metadata.classes
    if stated and len(stated.value) == count and not _are_placeholders(stated.value, classes):
        return [_by_name(model.name, stated.value, classes, stated.source)]
    if len(sample.class_order) == count and set(classes) <= set(sample.class_order):
        return [_by_name(model.name, sample.class_order, classes, "the dataset's file")]
    guesses = []
    numbers = [int(name) for name in classes if name.isdecimal() and len(name) < 10]
    if len(set(numbers)) == len(classes) and max(numbers) < count:
        guesses.append(ClassOrder.unnamed(numbers, classes, count, "in numerical order"))
    if count == len(classes):
        guesses += [_sorted(classes, "natural"), _sorted(classes, "alphabetical")]
    if not guesses:
        raise _unnamed(model.name, count, classes)
    return list(dict.fromkeys(guesses))


def _sorted(classes: tuple[str, ...], order: str, source: str | None = None) -> ClassOrder:
    names = tuple(sorted(classes, key=natural_key if order == "natural" else str))
    places = {name: at for at, name in enumerate(names)}
    word = "alphabetical" if list(names) == sorted(names) else order
    return ClassOrder(tuple(places[name] for name in classes), names, f"in {word} order", source)


def _by_name(model: str, names: Sequence[str], classes: Sequence[str], source: str) -> ClassOrder:
    found = matches(names, classes)
    where = "as you named them" if source == AS_SET else f"from {source}"
    if missing := [name for name, outputs in zip(classes, found, strict=True) if not outputs]:
        raise RobustLabError(
            f"{model} has no class called {_some(missing)}. Its classes, {where}, are "
            f"{_some(names)}. Rename the data's classes, or give a file that names the model's "
            "outputs in order as the data does (--classes FILE)."
        )
    for name, outputs in zip(classes, found, strict=True):
        if len(outputs) > 1 or found.count(outputs) > 1:
            raise RobustLabError(
                f"The data's class '{name}' does not match one class of {model} alone: it fits "
                f"{_some([names[at] for at in outputs])} ({where}). {_NAME_THEM}"
            )
    spelt = {outputs[0]: name for name, outputs in zip(classes, found, strict=True)}
    every = tuple(spelt.get(at, name) for at, name in enumerate(names))
    return ClassOrder(tuple(spelt), every, "matched by name", source)


def matches(names: Sequence[str], classes: Sequence[str]) -> list[list[int]]:
    """For each class, the outputs that fit it by the strictest comparison under which any do."""
    exact, plain, synonyms = (defaultdict[str, list[int]](list) for _ in range(3))
    for at, name in enumerate(names):
        exact[name].append(at)
        plain[_plain(name)].append(at)
        # ImageNet's lists read "n02123045 tabby, tabby cat".
        for synonym in {*map(_plain, re.split(r",|(?<=^n\d{8})\s", name))}:
            synonyms[synonym].append(at)
    return [exact[name] or plain[_plain(name)] or synonyms[_plain(name)] for name in classes]


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", "", re.sub(r"(?<!\d)0+(?=\d)", "", name.casefold()))


def _are_placeholders(names: Sequence[str], classes: Sequence[str]) -> bool:
    generic = all(_PLACEHOLDER.fullmatch(_plain(name)) for name in names)
    return generic and not all(matches(names, classes))


def _unnamed(model: str, count: int, classes: Sequence[str]) -> RobustLabError:
    return RobustLabError(
        f"{model} tells {count:,} classes apart, but the data has {len(classes):,}, and nothing "
        f"says which they are. {_NAME_THEM}"
    )


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - 6:,} more" if len(names) > 6 else ""
    return ", ".join(f"'{name:.40}'" for name in names[:6]) + more
