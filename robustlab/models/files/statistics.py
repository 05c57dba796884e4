"""What a network remembers of the images that it was trained on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True, eq=False)
class InputStatistics:
    """A batch normalisation that only linear steps separate from the input."""

    mean: NDArray[Any]
    """The stored moving mean, per channel."""
    variance: NDArray[Any]
    activations: Callable[[NDArray[Any]], NDArray[Any]]
    """A batch as the runtime takes it in, what the normalisation receives out, channels last."""

    @property
    def is_trained(self) -> bool:
        """A normalisation that never saw a batch still holds zeros and ones."""
        return bool(np.any(self.mean != 0) or np.any(self.variance != 1))
