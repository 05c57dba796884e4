"""What a model is made of, and how hard it is trained."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from robustlab.corruptions import Augmentation
from robustlab.settings import Settings

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Effort = Literal["quick", "standard", "thorough"]
NetworkName = Literal["compact", "deep", "original", "equivariant", "pretrained"]
ClassicalName = Literal["naive-bayes", "nearest-neighbours", "mlp"]
Scaling = Literal["0..1", "0..255", "-1..1", "imagenet"]
ClassOrder = Literal["natural", "alphabetical"]

Epochs = Annotated[int, Field(ge=1, le=10_000)]
BatchSize = Annotated[int, Field(ge=2, le=8192)]
LearningRate = Annotated[float, Field(gt=0, le=10)]


class Training(Settings):
    """Shared by all networks of a study, so that they differ only in their recipes."""

    effort: Effort = "standard"
    network: NetworkName = "compact"
    method: Literal["fast", "plain"] = "fast"
    """`plain` is Adam at a fixed rate on raw pixels, with corruption drawn once."""
    backbone: str = "timm/resnet18.a1_in1k"
    """For the pretrained network: a name on huggingface.co, or a folder."""
    epochs: Epochs | None = None
    batch_size: BatchSize | None = None
    learning_rate: LearningRate | None = None


class Denoiser(Settings):
    """Rebuilds each image from its main principal components, then clips it."""

    variance: Annotated[float, Field(gt=0, le=1)] = 0.8
    fit_on: Literal["clean", "corrupted"] = "clean"
    """Which version of the training images the components come from."""
    apply_to: Literal["all", "training"] = "all"


class ModelFile(Settings):
    """A classifier trained elsewhere. What is left out is settled on validation images."""

    path: str
    scaling: Scaling | None = None
    class_order: ClassOrder | None = None


class Recipe(Settings):
    name: Name
    classifier: Literal["network"] | ClassicalName = "network"
    network: NetworkName | None = None
    """Replaces the study's network for this model."""
    augment: Annotated[tuple[Augmentation, ...], Field(max_length=32)] = ()
    """What is done to the training images, in order."""
    redraw: bool = True
    """If false, each training image keeps one corruption instead of a new one each epoch."""
    clip: bool = True
    """If false, noise on the training images may leave 0-255."""
    white: Annotated[float, Field(gt=0, le=255)] = 1
    """The value of a white pixel to an MLP, whose training depends on the scale."""
    denoiser: Denoiser | None = None
    average_turns: bool = False
    """Answer with the mean over the image's four quarter turns."""
    reads_angle: bool = False
    """Train on every angle and predict it too, so that a string of images can vote on it."""
    file: ModelFile | None = None

    @property
    def denoises_input(self) -> bool:
        return self.denoiser is not None and self.denoiser.apply_to == "all"

    @model_validator(mode="after")
    def _check_parts_fit(self) -> Self:
        if self.classifier != "network" and (self.network or self.reads_angle):
            raise ValueError(f"'network' and 'reads_angle' do not apply to {self.classifier}")
        if self.white != 1 and self.classifier != "mlp":
            raise ValueError("'white' applies only to the classifier mlp")
        if self.file and (self.augment or self.network or self.reads_angle):
            raise ValueError("a model file is already trained, so it takes no training settings")
        return self
