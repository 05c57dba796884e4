"""Denoising by keeping only the main directions in which images vary."""

from dataclasses import dataclass
from math import ceil, prod

import numpy as np
from numpy.typing import NDArray

from robustlab.images import Images, Pixels

# Up to this many values per image, the covariance matrix is the quickest exact route.
_COVARIANCE_LIMIT = 1024
# More than this many values in all would slow the fit down without changing it much.
_SAMPLE_VALUES = 20_000_000
_FEWEST_SAMPLES = 256


@dataclass(frozen=True, eq=False)
class Pca:
    """`mean` is (H, W, C) and `components` (K, H, W, C); `variance` holds each one's share."""

    mean: NDArray[np.float32]
    components: NDArray[np.float32]
    variance: NDArray[np.float32]

    def __len__(self) -> int:
        return len(self.components)

    def keeping(self, share: float) -> "Pca":
        """The fewest leading components that hold `share` of the variance."""
        count = int(np.searchsorted(np.cumsum(self.variance), share)) + 1
        return Pca(self.mean, self.components[:count], self.variance[:count])

    def denoise(self, images: Pixels) -> NDArray[np.float32]:
        """Rebuild the images from the components and clip them to 0-255."""
        basis = self.components.reshape(len(self), -1)
        rebuilt = (images - self.mean).reshape(len(images), -1) @ basis.T @ basis
        rebuilt += self.mean.ravel()
        return np.clip(rebuilt, 0, 255, out=rebuilt).reshape(images.shape)

    def reconstruct(self, images: Pixels) -> Images:
        """The denoised images, rounded for display."""
        return np.rint(self.denoise(images)).astype(np.uint8)


def pca_sample(count: int, shape: tuple[int, ...]) -> slice:
    """Which of `count` images a fit looks at: an even sample, if there are many."""
    wanted = max(_FEWEST_SAMPLES, _SAMPLE_VALUES // prod(shape))
    return slice(None, None, ceil(count / wanted))


def fit_pca(images: Pixels, share: float) -> Pca:
    """Fit the components that hold `share` of the variance of `images`."""
    from sklearn.decomposition import PCA

    shape = images.shape[1:]
    values = prod(shape)
    samples = images[pca_sample(len(images), shape)].astype(np.float32).reshape(-1, values)
    mean = samples.mean(axis=0, dtype=np.float64).astype(np.float32)
    samples -= mean

    def fit(count: int | None, solver: str) -> Pca:
        # Identical images have no variance, and their shares come out as 0 / 0.
        with np.errstate(invalid="ignore"):
            fitted = PCA(count, svd_solver=solver, random_state=0).fit(samples)
        return Pca(
            mean.reshape(shape),
            fitted.components_.reshape(-1, *shape),
            np.nan_to_num(fitted.explained_variance_ratio_, nan=1.0),
        )

    if values <= _COVARIANCE_LIMIT:
        return fit(None, "covariance_eigh").keeping(share)
    count = 64
    while 4 * count < min(samples.shape):
        leading = fit(count, "randomized")
        if leading.variance.sum() >= share:
            return leading.keeping(share)
        count *= 4
    return fit(None, "full").keeping(share)
