"""What an audit found, as rows for a review and for CSV files, and in sentences."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from robustlab.analysis.audit.description import Description
from robustlab.analysis.audit.outliers import find_outliers
from robustlab.analysis.audit.regression import Rows
from robustlab.analysis.wording import counted, percent
from robustlab.data import DataRequest, Dataset, Split
from robustlab.data.audit.clusters import components
from robustlab.data.audit.decisions import image_name
from robustlab.data.audit.oddities import Oddity, find_oddities
from robustlab.data.audit.scenes import scene_warnings
from robustlab.data.audit.shortcuts import find_shortcuts
from robustlab.data.audit.twins import find_twins, similarities
from robustlab.data.named import is_name
from robustlab.errors import RobustLabError
from robustlab.files import Row, csv_text, write_text
from robustlab.images import Floats, Labels
from robustlab.progress import Progress

UNLIKE = "unlike its class"


@dataclass(frozen=True, eq=False)
class Duplicates:
    """(M, 2) rows: pairs across splits first, then those under two labels, the closest first.

    The first of a pair is the one in the later split.
    """

    dataset: Dataset
    pairs: Rows
    similarities: Floats
    file_name = "duplicates.csv"

    def __len__(self) -> int:
        return len(self.pairs)

    def leaked(self) -> Rows:
        """The test images with a twin, or a twin's twin, in training or validation."""
        groups, splits = components(len(self.dataset), *self.pairs.T), self.dataset.splits
        return np.flatnonzero((splits == Split.TEST) & np.isin(groups, groups[splits < Split.TEST]))

    @property
    def sentences(self) -> list[str]:
        scenes = scene_warnings(self.dataset.notes)
        if not len(self.pairs):
            return [*scenes] or ["No image has a twin."]
        said = [f"{len(np.unique(self.pairs)):,} images have a twin."]
        if leaked := len(self.leaked()):
            said.append(f"Test images with a twin in training or validation: {leaked:,}.")
        if conflicts := np.count_nonzero(np.not_equal(*self.dataset.labels[self.pairs.T])):
            said.append(f"Pairs of twins under two labels: {conflicts:,}.")
        return [*said, *scenes]

    def save(self, path: Path) -> None:
        rows: list[Row] = [
            [*(image_name(self.dataset, row) for row in pair), round(similarity, 3)]
            for pair, similarity in zip(self.pairs, self.similarities.tolist(), strict=True)
        ]
        write_text(path, csv_text([["image", "twin", "similarity"], *rows]))


@dataclass(frozen=True, eq=False)
class Suspects:
    """The images that were predicted to be of another class, the most suspect first.

    A score is one minus the probability of the given label. `agreement` is the mean over the
    classes of how many labels were predicted.
    """

    dataset: Dataset
    rows: Rows
    suggested: Labels
    scores: Floats
    agreement: float
    is_pretrained: bool
    file_name = "labels.csv"

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def sentences(self) -> list[str]:
        agreement = f"Predictions agree with {percent(self.agreement)} of the labels"
        found = counted(len(self.rows), "suspect label") if len(self.rows) else "No suspect label"
        said = [f"{found}. {agreement}."]
        chance = 1 / len(self.dataset.classes)
        if self.agreement < chance + (1 - chance) / 2:
            said.append("That is too few to trust the suggestions.")
        if self.dataset.spec.kind == "photo" and not self.is_pretrained:
            said.append("No pretrained network was used; with one, fewer suspects are innocent.")
        return said

    def save(self, path: Path) -> None:
        dataset, classes = self.dataset, self.dataset.classes
        rows: list[Row] = [
            [
                image_name(dataset, row),
                classes[dataset.labels[row]],
                classes[other],
                round(score, 6),
            ]
            for row, other, score in zip(
                self.rows, self.suggested, self.scores.tolist(), strict=True
            )
        ]
        header: Row = ["image", "label", "suggested", "score"]
        write_text(path, csv_text([header, *rows]))


@dataclass(frozen=True, eq=False)
class Oddities:
    dataset: Dataset
    images: tuple[Oddity, ...]
    shortcuts: tuple[str, ...]
    file_name = "oddities.csv"

    def __len__(self) -> int:
        return len(self.images)

    def with_outliers(self, description: Description) -> Oddities:
        known = {each.row for each in self.images}
        rows = find_outliers(description).tolist()
        outliers = (Oddity(row, UNLIKE) for row in rows if row not in known)
        return Oddities(self.dataset, (*self.images, *outliers), self.shortcuts)

    @property
    def sentences(self) -> list[str]:
        reasons = [each.reason for each in self.images]
        kinds = ", ".join(f"{reasons.count(each):,} {each}" for each in dict.fromkeys(reasons))
        found = f"{counted(len(reasons), 'odd image')}: {kinds}." if reasons else "No odd image."
        return [found, *self.shortcuts]

    def save(self, path: Path) -> None:
        rows: list[Row] = [
            [image_name(self.dataset, each.row), each.reason] for each in self.images
        ]
        write_text(path, csv_text([["image", "reason"], *rows]))


def refuse_place_in_data(path: Path, request: DataRequest) -> None:
    """Among the images, a picture or a table would be read as part of the data."""
    if any(
        path.resolve().is_relative_to(Path(each).resolve())
        for each in request.paths
        if not is_name(each)
    ):
        raise RobustLabError(f"{path} would lie inside the data. Choose a place outside it.")


def audit_duplicates(dataset: Dataset, progress: Progress) -> Duplicates:
    images, keys, labels = dataset.images, dataset.keys, dataset.labels
    # In the order in which the split's search took them, so that the two agree on close calls.
    stored = keys if dataset.stored_keys is None else dataset.stored_keys
    twins = find_twins(lambda: images, stored, labels, progress, thorough=True)
    pairs = np.unique(np.sort(twins.pairs[twins.is_sure]), axis=0)
    if not len(pairs):
        return Duplicates(dataset, pairs, np.empty(0, np.float32))
    pairs = np.where(np.greater(*dataset.splits[pairs.T])[:, None], pairs, pairs[:, ::-1])
    scores = np.where(np.equal(*keys[pairs.T]), 1, similarities(images, pairs, progress))
    order = np.lexsort((-scores, np.equal(*labels[pairs.T]), np.equal(*dataset.splits[pairs.T])))
    return Duplicates(dataset, pairs[order], scores[order])


def audit_labels(description: Description) -> Suspects:
    dataset, probabilities = description.extractor.dataset, description.probabilities
    predicted, labels = probabilities.argmax(axis=1), dataset.labels
    rows = np.flatnonzero(predicted != labels)
    given = probabilities[rows, labels[rows]]
    order = np.argsort(given, kind="stable")
    agreement = float((np.bincount(labels, predicted == labels) / np.bincount(labels)).mean())
    is_pretrained = description.extractor.backbone is not None
    return Suspects(
        dataset, rows[order], predicted[rows[order]], 1 - given[order], agreement, is_pretrained
    )


def audit_oddities(dataset: Dataset, progress: Progress) -> Oddities:
    """Without the images that are unlike their class, which take features to find."""
    images, brightness = find_oddities(dataset, progress)
    return Oddities(dataset, tuple(images), tuple(find_shortcuts(dataset, brightness)))
