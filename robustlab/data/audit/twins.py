"""Near-copies: re-saved, resized, mirrored, brightened or moved images, and video frames."""

from collections.abc import Callable
from dataclasses import asdict, dataclass

import numpy as np
import xxhash
from numpy.typing import NDArray

from robustlab.arrays import Arrays
from robustlab.data.audit.alignment import detail_agreement
from robustlab.data.audit.clusters import MOST_OF_A_CLASS, components, isolated_links
from robustlab.data.audit.neighbours import NEIGHBOURS, Rows, nearest
from robustlab.data.audit.remembering import remembered
from robustlab.data.audit.thumbnails import SYMMETRIC, descriptors, thumbnails
from robustlab.images import Floats, Images, Keys, Labels
from robustlab.progress import Progress

STAGE = "Finding near-copies"
_SURE, _LIKELY = 0.8, 0.72
"""The similarity from which a pair is reported, and from which a drawn split keeps it together."""
_SURE_OUTLINE = 0.98
_METHOD = 2
WORTH_CACHING = 500
_BATCH = 128
_LEAF, _THOROUGH_LEAF = 512, 4096
_LEAST_TRIED = 3000
_LEAST_HIT_RATE = 0.05


@dataclass(frozen=True, slots=True)
class Twins:
    """`pairs` is (M, 2) rows. They connect each set of copies, but need not list all its pairs."""

    pairs: Rows
    is_sure: NDArray[np.bool_]

    def __add__(self, other: Twins) -> Twins:
        return Twins(np.r_[self.pairs, other.pairs], np.r_[self.is_sure, other.is_sure])

    def __getitem__(self, which: NDArray[np.bool_]) -> Twins:
        return Twins(self.pairs[which], self.is_sure[which])


def find_twins(
    images: Callable[[], Images],
    keys: Keys,
    labels: Labels,
    progress: Progress,
    *,
    thorough: bool = False,
) -> Twins:
    """Identical images, and near-copies within a class. The order of the images changes nothing.

    A `thorough` search compares more pairs, and those of different classes too. `images` is
    called only if the result is not in the cache.
    """
    order = np.lexsort((labels, keys))
    is_repeat = keys[order[1:]] == keys[order[:-1]]
    identical = np.stack([order[:-1][is_repeat], order[1:][is_repeat]], axis=1)
    rows = order[np.r_[True, ~is_repeat | (labels[order[1:]] != labels[order[:-1]])]]
    own = labels[rows]
    identity = xxhash.xxh3_128_hexdigest(keys[rows].tobytes() + own.tobytes())

    def search() -> Arrays:
        return asdict(_Search(images(), rows, own, progress).run(thorough))

    is_long = len(rows) >= WORTH_CACHING
    found = Twins(
        **remembered(("twins", _METHOD, identity, thorough), search) if is_long else search()
    )
    return Twins(identical, np.ones(len(identical), bool)) + Twins(rows[found.pairs], found.is_sure)


def similarities(images: Images, pairs: Rows, progress: Progress) -> Floats:
    """Up to 1 for each pair: the mean of how well their outlines and their details agree."""
    rows, places = np.unique(pairs, return_inverse=True)
    search = _Search(images, rows, np.zeros(len(rows), np.int64), progress)
    outline, detail = search.compare(places.reshape(-1, 2))
    return (outline + detail) / 2


class _Search:
    """Among the images at `rows`. All its pairs are places in `rows`."""

    def __init__(self, images: Images, rows: Rows, labels: Labels, progress: Progress) -> None:
        self._images, self._rows, self._labels, self._progress = images, rows, labels, progress
        progress.update(STAGE)
        self._descriptors = descriptors(images, rows, progress)

    def run(self, thorough: bool) -> Twins:
        count = len(self._rows)
        by_class = np.argsort(self._labels, kind="stable")
        classes = np.split(by_class, np.flatnonzero(np.diff(self._labels[by_class])) + 1)
        least_detail = self._least_detail(by_class)
        leaf, tried = (_THOROUGH_LEAF, count // 2) if thorough else (_LEAF, count // 20)
        twins = self._within(classes, leaf, least_detail, _LEAST_TRIED + tried)
        if not thorough or len(classes) == 1:
            return twins
        across = self._within([np.arange(count)], _LEAF, least_detail, _LEAST_TRIED)
        return twins + across[np.not_equal(*self._labels[across.pairs.T])]

    def _within(self, sets: list[Rows], leaf: int, least_detail: float, tried: int) -> Twins:
        count, done, links = len(self._rows), 0, []
        neighbours = np.empty((count, NEIGHBOURS), np.intp)
        closeness, most = np.empty(neighbours.shape, np.float32), np.empty(count)
        for members in sets:
            self._progress.update(STAGE, done, count)
            own = self._descriptors[members]
            found, near = nearest(own, leaf, self._progress)
            neighbours[members], closeness[members] = members[found], near
            links.append(members[isolated_links(own, found, near, self._progress)])
            most[members] = MOST_OF_A_CLASS * len(members)
            done += len(members)
        pairs = np.concatenate(links)
        isolated = Twins(pairs, self._outlines(pairs)[0] >= _SURE_OUTLINE)
        known = components(count, *pairs[isolated.is_sure].T)
        aligned = self._aligned(neighbours, closeness, known, least_detail, tried)
        groups, first = components(count, *(isolated + aligned).pairs.T), aligned.pairs[:, 0]
        return isolated + aligned[np.bincount(groups)[groups[first]] <= most[first]]

    def compare(self, pairs: Rows) -> tuple[Floats, Floats]:
        """How well the outlines of each pair agree, and how well the details do."""
        outlines, is_mirrored = self._outlines(pairs)
        details = np.empty(len(pairs), np.float32)
        for start in range(0, len(pairs), _BATCH):
            self._progress.check()
            some = slice(start, start + _BATCH)
            first, second = (thumbnails(self._images[at]) for at in self._rows[pairs[some]].T)
            second[is_mirrored[some]] = second[is_mirrored[some], :, ::-1]
            details[some] = detail_agreement(first, second)
        return outlines, details

    def _outlines(self, pairs: Rows) -> tuple[Floats, NDArray[np.bool_]]:
        """Also says which pairs agree better if one is mirrored."""
        products = self._descriptors[pairs[:, 0]] * self._descriptors[pairs[:, 1]]
        sided = products[:, SYMMETRIC:].sum(axis=1)
        return products[:, :SYMMETRIC].sum(axis=1) + np.abs(sided), sided < 0

    def _least_detail(self, by_class: Rows) -> float:
        """In simple pictures such as digits, even the details of any two of a class agree."""
        pairs = np.stack([by_class[:-1], by_class[1:]], axis=1)
        pairs = pairs[np.equal(*self._labels[pairs.T])]
        _, details = self.compare(pairs[np.argsort(pairs[:, 0])[:_BATCH]])
        usual = np.median(details) if len(pairs) else 0
        return float(np.interp(usual, [0.1, 0.3, 0.45, 0.7], [0.6, 0.8, 0.95, 0.99]))

    def _aligned(
        self, neighbours: Rows, closeness: Floats, known: Rows, least_detail: float, tried: int
    ) -> Twins:
        """The neighbours whose details agree, other than those within the `known` groups.

        Aligning is slow, so the pairs that stand out most come first. After `tried` of them, the
        search ends once few turn out to be twins.
        """
        first, rank = np.nonzero((closeness > 0.5) & (known[neighbours] != known[:, None]))
        second, outlines = neighbours[first, rank], closeness[first, rank]
        # The more look-alikes an image has, the better one of them agrees with it by chance.
        crowding = np.maximum(closeness[first, -1], closeness[second, -1])
        is_listed_twice = (first > second) & (neighbours[second] == first[:, None]).any(axis=1)
        order = np.flatnonzero(~is_listed_twice)
        order = order[np.argsort((crowding - outlines)[order], kind="stable")]
        found = Twins(np.empty((0, 2), np.intp), np.empty(0, bool))
        for start in range(0, len(order), 2 * _BATCH):
            some = order[start : start + 2 * _BATCH]
            pairs = np.stack([first[some], second[some]], axis=1)
            outline, detail = self.compare(pairs)
            similarity = (outline + detail) / 2
            needed = np.interp(crowding[some], [0.8, 1], [least_detail, 1])
            is_twin = (detail >= needed) & (similarity >= _LIKELY)
            found += Twins(pairs, similarity >= _SURE)[is_twin]
            if start >= tried and is_twin.mean() < _LEAST_HIT_RATE:
                break
        return found
