"""Muon (Jordan and others, 2024) for a network's hidden layers, and Adam for the rest.

Keras's own Muon leaves convolutions to Adam, which loses about half of the gain here.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import keras
from keras import ops

# A step of unit spectral norm moves each weight far less than a step of Adam's does.
_RATE_RATIO = 6
_WEIGHT_DECAY = 0.1
# The first three polynomials of Polar Express (Amsel and others, 2025), to keep a step cheap.
_POLYNOMIALS = (
    (8.2872, -23.5959, 17.3004),
    (4.1071, -2.9478, 0.5448),
    (3.9487, -2.9089, 0.5518),
)


@dataclass(frozen=True, slots=True)
class Hidden:
    """How the hidden layers learn."""

    decay: float
    momentum: float = 0.9


class Muon(keras.optimizers.Adam):
    """Steps equally far in every direction of a kernel's gradient, not just the strongest few."""

    def __init__(self, hidden: Hidden) -> None:
        super().__init__(weight_decay=_WEIGHT_DECAY)
        self.hidden = hidden

    def build(self, variables: Sequence[Any]) -> None:
        kernels = [index for index, variable in enumerate(variables) if len(variable.shape) > 1]
        hidden = {index: variables[index] for index in kernels[1:-1]}
        self.exclude_from_weight_decay(list(hidden.values()))
        super().build(variables)
        self._drifts = {
            index: self.add_variable_from_reference(kernel, "drift")
            for index, kernel in hidden.items()
        }

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        drift = self._drifts.get(self._get_variable_index(variable))
        if drift is None:
            super().update_step(gradient, variable, learning_rate)
            return
        ahead = gradient + self.hidden.momentum * drift
        self.assign(drift, ahead)
        step = orthogonalised(gradient + self.hidden.momentum * ahead)
        step += self.hidden.decay * variable
        self.assign_sub(variable, _RATE_RATIO * learning_rate * step)


def orthogonalised(kernel: Any) -> Any:
    """The kernel with its singular values brought near one, as a matrix of inputs by outputs."""
    matrix = ops.reshape(kernel, (-1, kernel.shape[-1]))
    matrix = matrix / (ops.sqrt(ops.sum(ops.square(matrix))) + 1e-7)
    identity = ops.eye(kernel.shape[-1])
    # The polynomials are composed on the small Gram matrix, and meet the tall one only once.
    gram, factors = ops.transpose(matrix) @ matrix, list[Any]()
    for linear, cubic, quintic in _POLYNOMIALS:
        if factors:
            gram = factors[-1] @ gram @ factors[-1]
        factors.append(linear * identity + cubic * gram + quintic * (gram @ gram))
    return ops.reshape(matrix @ reduce(ops.matmul, factors), kernel.shape)
