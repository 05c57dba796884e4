"""The `[training]` table of a study."""

from typing import Annotated, Literal

from pydantic import Field

from robustlab.settings import Settings

Effort = Literal["quick", "standard", "thorough"]
NetworkName = Literal[
    "auto", "compact", "deep", "original", "equivariant", "pretrained", "fine-tuned"
]
Epochs = Annotated[int, Field(ge=1, le=10_000)]
BatchSize = Annotated[int, Field(ge=2, le=8192)]
LearningRate = Annotated[float, Field(gt=0, le=10)]


class Training(Settings):
    """Shared by all networks of a study."""

    effort: Effort = "standard"
    network: NetworkName = "auto"
    """A run replaces `auto` with the winner of a trial. Outside a run it means `compact`."""
    method: Literal["fast", "plain"] = "fast"
    """`plain` is Adam at a fixed rate on raw pixels, with corruption drawn once."""
    backbone: str | None = None
    """A name on huggingface.co, or a folder. If left out, it goes by the network and effort."""
    epochs: Epochs | None = None
    batch_size: BatchSize | None = None
    learning_rate: LearningRate | None = None
