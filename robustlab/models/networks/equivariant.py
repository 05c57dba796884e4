"""Convolution over the group of rotations by 90 degrees (Cohen and Welling, 2016)."""

from typing import Any

import keras
from keras import ops

ROTATIONS = 4


class GroupConvolution(keras.layers.Layer):
    """Applies each filter in all four of its rotations.

    Channels are laid out as (rotation, filter). Rotating the input rotates the output and shifts
    it by one along that axis. A `lifting` layer takes a plain image, which has no such axis.
    """

    def __init__(self, filters: int, size: int, stride: int, padding: str, *, lifting: bool):
        super().__init__()
        self.filters, self.size, self.stride = filters // ROTATIONS, size, stride
        self.padding, self.lifting = padding, lifting

    def build(self, input_shape: tuple[int, ...]) -> None:
        shape = (self.size, self.size, input_shape[-1], self.filters)
        self.kernel = self.add_weight(shape=shape, name="kernel")

    def full_kernel(self) -> Any:
        """The kernel of the ordinary convolution that does the same."""
        kernel = self.kernel
        rotated = [kernel]
        for _ in range(ROTATIONS - 1):
            kernel = ops.flip(ops.transpose(kernel, (1, 0, 2, 3)), axis=0)
            if not self.lifting:
                kernel = ops.roll(kernel, kernel.shape[2] // ROTATIONS, axis=2)
            rotated.append(kernel)
        return ops.concatenate(rotated, axis=3)

    def call(self, inputs: Any) -> Any:
        return ops.conv(inputs, self.full_kernel(), strides=self.stride, padding=self.padding)
