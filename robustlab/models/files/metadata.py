"""What came with a model: its class names and preprocessing, each with its source."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from robustlab.errors import RobustLabError
from robustlab.models.files.signature import Signature
from robustlab.models.preprocessing import Interpolation

MeansAndDeviations = tuple[tuple[float, ...], tuple[float, ...]]
"""The model takes (pixel - mean) / deviation, for pixels on 0..1. One value, or one a channel."""

ZERO_TO_ONE: MeansAndDeviations = ((0.0,), (1.0,))
ZERO_TO_255: MeansAndDeviations = ((0.0,), (1 / 255,))
MINUS_ONE_TO_ONE: MeansAndDeviations = ((0.5,), (0.5,))

_MOST_TEXT_BYTES = 20_000_000
_INDEXED = re.compile(r"(\d{1,9})(?:\s*[:,]\s*|\.?\s+)(\S.*)")
# Dividing by 128 or by 127.5 is the same convention.
_SAME_SCALING = 0.01


@dataclass(frozen=True, slots=True)
class Stated[T]:
    value: T
    source: str
    """A few words, such as "labels.txt" or "the ONNX metadata"."""


@dataclass(frozen=True, slots=True)
class Metadata:
    """A field is None unless something says it for certain."""

    classes: Stated[tuple[str, ...]] | None = None
    """In output order. Their number is unchecked if the signature does not give the outputs."""
    scaling: Stated[MeansAndDeviations] | None = None
    channels: Stated[Literal["rgb", "bgr"]] | None = None
    resize: Stated[Literal["working", "stretch", "crop"]] | None = None
    crop_fraction: Stated[float] | None = None
    """The part of the shorter side that the centre crop keeps."""
    interpolation: Stated[Interpolation] | None = None
    size: Stated[tuple[int, int]] | None = None
    """(height, width)."""
    remarks: tuple[str, ...] = ()
    """Sentences on what was found and not used."""

    @classmethod
    def of(cls, source: str, **values: Any) -> Self:
        """What one source says. Values of None are left unstated."""
        stated: dict[str, Any] = {
            name: Stated(value, source) for name, value in values.items() if value is not None
        }
        return cls(**stated)

    @classmethod
    def ignoring(cls, source: str, reason: str) -> Self:
        return cls(remarks=(f"Ignored {source}: {reason}.",))


def combined(sources: Iterable[Metadata], signature: Signature) -> Metadata:
    """What the sources that fit the model agree on, credited to the first that says it."""
    fitting = [if_it_fits(source, signature) for source in sources]
    remarks = [remark for source in fitting for remark in source.remarks]
    agreed: dict[str, Any] = {}
    for name in (field.name for field in fields(Metadata) if field.name != "remarks"):
        claims = [claim for source in fitting if (claim := getattr(source, name))]
        others = [claim for claim in claims if not _same(name, claim.value, claims[0].value)]
        if others:
            remarks.append(
                f"The sources disagree on the {name.replace('_', ' ')}, so neither is used: "
                f"{claims[0].source} and {others[0].source}."
            )
        elif claims:
            agreed[name] = claims[0]
    if "resize" not in agreed:
        agreed.pop("crop_fraction", None)
    return Metadata(**agreed, remarks=tuple(remarks))


def means_and_deviations(means: Any, deviations: Any, *, white: float = 1) -> MeansAndDeviations:
    """From numbers or lists that apply to pixels on 0..`white`."""
    both = np.array(np.broadcast_arrays(np.ravel(means), np.ravel(deviations)), float) / white
    if both.shape[1] not in (1, 3) or not np.isfinite(both).all() or (both[1] <= 0).any():
        raise ValueError("not a mean and a deviation")
    if (both == both[:, :1]).all():
        both = both[:, :1]
    return tuple(both[0].tolist()), tuple(both[1].tolist())


def read_class_names(path: Path | str) -> tuple[str, ...]:
    """One name a line, with or without its index, or a JSON list or map."""
    path = Path(path).expanduser()
    try:
        return parse_class_names(read_text(path))
    except OSError as error:
        raise RobustLabError(f"Cannot read {path}: {error.strerror or error}.") from error
    except UnicodeDecodeError as error:
        raise RobustLabError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from error
    except (ValueError, RecursionError) as error:
        raise RobustLabError(
            f"{path.name} is not a list of class names: {error}. Write one name a line, in the "
            "order of the model's outputs."
        ) from error


def read_text(path: Path) -> str:
    if path.stat().st_size > _MOST_TEXT_BYTES:
        raise ValueError(f"it is over {_MOST_TEXT_BYTES // 10**6} MB")
    return path.read_text(encoding="utf-8-sig")


def parse_class_names(text: str) -> tuple[str, ...]:
    if re.match(r'\s*(\{|\[\s*["\d\]])', text):
        return class_names_in(json.loads(text))
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    indexed = {int(match[1]): match[2] for line in lines if (match := _INDEXED.fullmatch(line))}
    # In "1 euro", "2 euro" the numbers belong to the names.
    if len(indexed) == len(lines) and (0 in indexed or len(set(indexed.values())) == len(lines)):
        first = 0 if 0 in indexed else 1
        if sorted(indexed) == list(range(first, first + len(lines))):
            lines = [indexed[index] for index in sorted(indexed)]
    return class_names_in(lines)


def class_names_in(names: Any) -> tuple[str, ...]:
    """From a list, a map of index to name, or one of name to index as Keras and PyTorch keep."""
    if isinstance(names, dict):
        names = names.get("id2label", names)
        if all(type(index) is int for index in names.values()):
            pairs = [(str(index), name) for name, index in names.items()]
        else:
            pairs = [(str(index), name) for index, name in names.items()]
        indices = [str(index) for index in range(len(pairs))]
        by_index = dict(pairs)
        if by_index.keys() != set(indices):
            raise ValueError("its indices do not count up from 0")
        names = [by_index[index] for index in indices]
    if not isinstance(names, list) or not names or not {type(name) for name in names} <= {str, int}:
        raise ValueError("it holds no names")
    return tuple(str(name) for name in names)


def if_it_fits(source: Metadata, signature: Signature) -> Metadata:
    """A source that was written for another model is wrong about everything."""
    classes, size, outputs = source.classes, source.size, signature.outputs
    if classes and outputs and len(classes.value) != max(outputs, 2):
        reason = f"it names {len(classes.value):,} classes, but the model has {max(outputs, 2):,}"
        return Metadata.ignoring(classes.source, reason)
    if size and signature.size not in (None, size.value):
        stated, taken = ("{1}×{0}".format(*each) for each in (size.value, signature.size or ()))
        return Metadata.ignoring(size.source, f"it is for {stated}, but the model takes {taken}")
    return source


def _same(name: str, one: Any, other: Any) -> bool:
    if name != "scaling":
        return bool(one == other)
    tolerance = _SAME_SCALING * min(one[1])
    return all(np.allclose(a, b, rtol=0, atol=tolerance) for a, b in zip(one, other, strict=True))
