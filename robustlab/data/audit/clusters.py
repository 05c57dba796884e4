"""Sets of images that are far closer to each other than to any other image.

The frames of a clip form such a set, however many they are. Handwritten ones are as close, but
each has others nearly as near, so no gap sets them apart.
"""

import math

import numpy as np

from robustlab.data.audit.neighbours import Rows, nearest_outside
from robustlab.images import Floats
from robustlab.progress import Progress

MOST_OF_A_CLASS = 0.75
"""What more of a class has in common is its nature, as with a fixed camera."""
_FAR, _LEAST_RATIO = 0.5, 3


def components(count: int, first: Rows, second: Rows) -> Rows:
    """A number for each of `count` items, equal for those that the pairs connect."""
    numbers = np.arange(count)
    while (apart := numbers[first] != numbers[second]).any():
        first, second = first[apart], second[apart]
        ends = numbers[first], numbers[second]
        np.minimum.at(numbers, np.maximum(*ends), np.minimum(*ends))
        while (numbers != (roots := numbers[numbers])).any():
            numbers = roots
    return numbers


def isolated_links(
    descriptors: Floats, neighbours: Rows, similarities: Floats, progress: Progress
) -> Rows:
    """(M, 2): the pairs that hold such sets together, found by single linkage."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import minimum_spanning_tree

    count = len(neighbours)
    # In a set larger than a list of neighbours, nothing yet tells how far away the rest is.
    rows, ranks = np.nonzero(1 - similarities < _FAR)
    sets = components(count, rows, neighbours[rows, ranks])
    outside, closeness = nearest_outside(descriptors, sets, progress)
    neighbours, distances = np.c_[neighbours, outside], 1 - np.c_[similarities, closeness]
    distances = distances.clip(1e-6)  # the graph takes 0 for no link
    rows, ranks = np.nonzero(distances < _FAR)
    graph = coo_array((distances[rows, ranks], (rows, neighbours[rows, ranks])), (count, count))
    tree = minimum_spanning_tree(graph).tocoo()
    order = np.argsort(tree.data, kind="stable")
    pairs, lengths = np.stack([tree.row, tree.col], axis=1, dtype=np.intp)[order], tree.data[order]
    parents, sizes, spans = list(range(count)), [1] * count, [0.0] * count
    undecided: dict[int, list[int]] = {}
    kept: list[int] = []

    def root(item: int) -> int:
        while parents[item] != item:
            parents[item] = parents[parents[item]]
            item = parents[item]
        return item

    def close(cluster: int, gap: float) -> list[int]:
        """Keeps the cluster's links if the gap around it is wide enough, or else returns them."""
        links, size = undecided.pop(cluster, []), sizes[cluster]
        if links and size <= MOST_OF_A_CLASS * count and gap >= _least_gap(spans[cluster], size):
            kept.extend(links)
            return []
        return links

    # A longer link could never have a gap around it, so it only ends the clusters that it touches.
    near = int(np.searchsorted(lengths, _FAR / _LEAST_RATIO, "right"))
    for link, (pair, distance) in enumerate(
        zip(pairs[:near].tolist(), lengths.tolist(), strict=False)
    ):
        large, small = root(pair[0]), root(pair[1])
        if sizes[large] < sizes[small]:
            large, small = small, large
        links = close(large, distance)
        links += [*close(small, distance), link]
        parents[small], spans[large], undecided[large] = large, distance, links
        sizes[large] += sizes[small]
    sets, gaps = components(count, *pairs[:near].T), np.full(count, _FAR)
    np.minimum.at(gaps, sets[pairs[near:]], lengths[near:, None])
    for cluster in list(undecided):
        close(cluster, gaps[sets[cluster]])
    joining: Rows = pairs[kept]
    return joining


def _least_gap(span: float, size: int) -> float:
    """`span` is a cluster's longest link. Chance isolates a pair more often than a larger set."""
    return max(_LEAST_RATIO * span, math.sqrt(span) * max(0.5, 2 / size))
