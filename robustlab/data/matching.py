"""Making a new image look as the training images do."""

from robustlab.data.colour import with_channels
from robustlab.data.fitting import centre, resize
from robustlab.data.framing import Framing
from robustlab.images import Image


def fit(image: Image, framing: Framing) -> Image:
    """Exactly what opening a dataset does to each of its images."""
    for margin in framing.margins:
        if image.shape[:2] == margin.size:
            image = centre(image[None], margin.canvas, margin.background)[0]
            break
    fitted: Image = with_channels(resize(image, framing.shape[:2])[None], framing.shape[2])[0]
    return fitted


def match_framing(image: Image, framing: Framing) -> Image:
    return fit(image, framing)
