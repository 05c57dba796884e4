"""What a classifier learns from: training images, as its recipe corrupts and denoises them."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from robustlab.corruptions import Condition, corrupt
from robustlab.images import Images, Keys, Labels, Pixels
from robustlab.models.classifier import chunks
from robustlab.models.examples import Examples, Rows, Task
from robustlab.models.pca import Pca, fit_pca, pca_sample
from robustlab.models.recipe import Recipe
from robustlab.models.training.options import Training
from robustlab.progress import Progress

# The largest class must outnumber the smallest this many times before classes are weighted.
_BADLY_UNBALANCED = 3
# The live validation curve is a guide, and is kept cheap.
_MONITORED_VALUES = 800_000
_FEWEST_MONITORED = 64


@dataclass(frozen=True, eq=False)
class TrainingJob:
    """Holds no test images, so nothing that is learnt or chosen can depend on them."""

    recipe: Recipe
    training: Training
    train: Examples
    validation: Examples
    seed: int
    validate_under: Condition | None = None
    """Validate on all validation images under this condition, as a search does."""
    pca: Pca | None = None

    @property
    def task(self) -> Task:
        return self.train.task

    @property
    def stage(self) -> str:
        return f"Training {self.recipe.name}"

    @property
    def outputs(self) -> int:
        return len(self.task.classes) * self.recipe.outputs_per_class

    @property
    def revision(self) -> int:
        return self.recipe.revision_on(self.training, self.task, len(self.train))

    def with_fitted_denoiser(self, progress: Progress) -> Self:
        denoiser = self.recipe.denoiser
        if denoiser is None:
            return self
        progress.update(f"Fitting PCA for {self.recipe.name}")
        rows = pca_sample(len(self.train), self.task.spec.shape)
        images: Pixels = self.train.images(rows)
        if denoiser.fit_on == "corrupted":
            images, _ = self._corrupt(self.train, rows, epoch=0)
        return replace(self, pca=fit_pca(images, denoiser.variance))

    def draw(self, rows: Rows, epoch: int) -> tuple[Pixels, Labels]:
        """Training images with that epoch's corruption, and the output each should choose."""
        images, targets = self._corrupt(self.train, rows, epoch)
        return (images if self.pca is None else self.pca.denoise(images)), targets

    def sampled(self, count: int) -> Self:
        """With at most about so many training images."""
        return replace(self, train=self.train.sample(count))

    def at_input_size(self) -> Self:
        if not (size := self.recipe.input_size(self.training, self.train)):
            return self
        return replace(
            self, train=self.train.at_size(size), validation=self.validation.at_size(size)
        )

    @cached_property
    def monitored(self) -> tuple[Pixels, Labels]:
        """Validation images as the classifier would get them, and their classes."""
        examples, spec = self.validation, self.task.spec
        images: Pixels = examples.images(slice(0))
        if len(examples) == 0:
            return images, examples.labels
        if self.validate_under is None:
            rows = slice(max(_FEWEST_MONITORED, _MONITORED_VALUES // prod(spec.shape)))
            images, _ = self._corrupt(examples, rows, epoch=0)
        else:
            condition = self.validate_under

            def change(photos: Images, keys: Keys) -> Images:
                return corrupt(
                    photos, condition, seed=self.seed, background=spec.background, keys=keys
                )

            pieces = chunks(len(examples), spec.corrupted_shape)
            changed: list[Any] = [examples.changed(rows, change) for rows in pieces]
            images = np.concatenate(changed)
        if self.pca is not None and self.recipe.denoises_input:
            images = self.pca.denoise(images)
        return images, examples.labels[: len(images)]

    @cached_property
    def class_weights(self) -> NDArray[np.float32] | None:
        """A weight per class that evens out a badly unbalanced training set."""
        counts = np.bincount(self.train.labels, minlength=len(self.task.classes))
        present = counts[counts > 0]
        if present.max() < _BADLY_UNBALANCED * present.min():
            return None
        weights: NDArray[np.float32] = (present.mean() / np.maximum(counts, 1)).astype(np.float32)
        return weights

    @property
    def image_weights(self) -> NDArray[np.float32]:
        if self.class_weights is None:
            return np.ones(len(self.train), np.float32)
        return self.class_weights[self.train.labels]

    @property
    def weighting_notes(self) -> tuple[str, ...]:
        if self.class_weights is None:
            return ()
        return ("The classes are badly unbalanced, so each was given equal weight in training.",)

    def _corrupt(self, examples: Examples, rows: Rows, epoch: int) -> tuple[Pixels, Labels]:
        # The trailing 1 keeps these draws apart from the test images', which use the bare seed.
        seed = int(np.random.SeedSequence([self.seed, epoch, 1]).generate_state(1)[0])
        return self.recipe.draw(examples, rows, seed)
