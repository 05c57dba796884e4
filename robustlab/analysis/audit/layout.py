"""The Map: images laid out in a plane, with like ones near each other.

t-SNE places a sample of landmarks, and every image then goes among the landmarks that are most
like it. So the time hardly grows with the images, and a corrupted image finds a place as well.
"""

from dataclasses import dataclass

import numpy as np

from robustlab.analysis.audit.description import Description
from robustlab.analysis.audit.regression import Rows
from robustlab.corruptions import Condition
from robustlab.images import Floats
from robustlab.progress import Progress

_LANDMARKS, _NEAREST = 2500, 8
_MOST_MOVED = 600
_SAME_PLACE = 0.08


@dataclass(frozen=True, eq=False)
class Layout:
    """`points` is (N, 2), within 0..1."""

    description: Description
    landmarks: Rows
    places: Floats
    points: Floats

    def under(self, condition: Condition, rows: Rows, progress: Progress) -> tuple[Rows, Floats]:
        """Some of `rows`, and where the condition moves them to."""
        description = self.description
        rows = rows[np.argsort(description.extractor.dataset.keys[rows])[:_MOST_MOVED]]
        moved = description.embeddings_under(condition, rows, progress)
        return rows, _placed(moved, description.embeddings[self.landmarks], self.places)


def lay_out(description: Description, progress: Progress) -> Layout:
    progress.update("Laying out the map")
    from sklearn.manifold import TSNE

    keys = description.extractor.dataset.keys
    landmarks = np.unique(keys, return_index=True)[1][:_LANDMARKS]
    anchors = description.embeddings[landmarks]
    places = anchors[:, :2]
    # Among points that are all the same, as of blank images, t-SNE takes the process down.
    if len(anchors) > _NEAREST and np.ptp(_unit(anchors), axis=0).max() > 1e-3:
        tsne = TSNE(perplexity=min(30, len(anchors) / 4), max_iter=500, angle=0.7, random_state=0)
        places = progress.wait_for(lambda: tsne.fit_transform(_unit(anchors)))
    places = places - (places.min(axis=0) + places.max(axis=0)) / 2
    places = places / (2 * np.abs(places).max() + 1e-9) + 0.5
    return Layout(description, landmarks, places, _placed(description.embeddings, anchors, places))


def _placed(embeddings: Floats, anchors: Floats, places: Floats) -> Floats:
    anchors, count = _unit(anchors), min(_NEAREST, len(anchors))
    points = np.empty((len(embeddings), 2), np.float32)
    for start in range(0, len(embeddings), 1024):
        distances = 1 - _unit(embeddings[start : start + 1024]) @ anchors.T
        nearest = np.argpartition(distances, range(count), axis=1)[:, :count]
        weights = np.take_along_axis(distances, nearest, 1).clip(1e-6) ** -3
        around = places[nearest]
        # An average over two clusters would lie in neither.
        weights *= np.linalg.norm(around - around[:, :1], axis=2) < _SAME_PLACE
        weights /= weights.sum(axis=1, keepdims=True)
        points[start : start + 1024] = np.einsum("ik,ikj->ij", weights, around)
    return points


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9), np.float32)
