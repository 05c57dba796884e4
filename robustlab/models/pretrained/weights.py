"""Finding a backbone's weights: in a folder, in the download cache, or on huggingface.co."""

import logging
import os
import re
from math import sqrt
from pathlib import Path
from types import ModuleType
from typing import Any

from robustlab.data.images.spec import ImageSpec, Size
from robustlab.errors import Cancelled, RobustLabError
from robustlab.models.training.options import Effort, NetworkName
from robustlab.progress import Progress

BACKBONE_SIZE = (224, 224)
"""The size at which the backbones were trained."""

QUICK = "timm/mobilenetv3_large_100.ra_in1k"
_BY_EFFORT = {
    "quick": QUICK,
    "standard": "timm/efficientnet_b0.ra_in1k",
    "thorough": "facebook/dinov2-small",
}
MEGABYTES = {
    **dict(zip(_BY_EFFORT.values(), (22, 21, 88), strict=True)),
    "timm/resnet18.a1_in1k": 47,
    "timm/mobilenetv3_small_100.lamb_in1k": 10,
}
"""The backbones on offer. Other weights for the same architectures work too."""

_FILE = "model.safetensors"
_HUB_NAME = re.compile(r"\w[\w.-]{0,95}(?<!\.)/\w[\w.-]{0,95}(?<!\.)", re.ASCII)


class Offline(RobustLabError):
    """A backbone could not be downloaded."""


def default_backbone(network: NetworkName, effort: Effort) -> str:
    """The better ones are too slow to fine-tune on a CPU."""
    return QUICK if network == "fine-tuned" else _BY_EFFORT[effort]


def backbone_size(spec: ImageSpec) -> Size:
    """Small photos gain little beyond half of the usual size, which takes a quarter of the time."""
    height, width, _ = spec.shape
    side = BACKBONE_SIZE[0] // (2 if min(spec.corrupted_shape[:2]) <= 56 else 1)
    stretch = 1 if 0.5 < width / height < 2 else sqrt(width / height)
    return max(1, round(side / stretch / 28)) * 28, max(1, round(side * stretch / 28)) * 28


def is_hub_name(backbone: str, folder: Path = Path()) -> bool:
    """A path that really exists, starting from `folder`, wins over the name."""
    return bool(_HUB_NAME.fullmatch(backbone)) and not (folder / backbone).exists()


def needs_download(backbone: str) -> bool:
    return is_hub_name(backbone) and _cached(backbone) is None


def find_backbone(backbone: str, progress: Progress) -> Path:
    """The safetensors file for a name or a path. Only a name not yet cached uses the network."""
    if is_hub_name(backbone):
        return _cached(backbone) or _download(backbone, progress)
    path = Path(backbone).expanduser()
    if path.is_file():
        return path
    if not path.is_dir():
        raise RobustLabError(
            f"The backbone '{backbone}' is neither a folder nor a name such as {QUICK}."
        )
    files = [path / _FILE] if (path / _FILE).is_file() else list(path.glob("[!.]*.safetensors"))
    if len(files) != 1:
        raise RobustLabError(
            f"{path} should hold one .safetensors file, but holds {len(files)}. Weights in .bin "
            "or .pth files are pickles, which can run code, so they are not read."
        )
    return files[0]


def _hub() -> ModuleType:
    # Read when the library is imported. Plain HTTP, unlike Xet, can be stopped part-way.
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("HF_HUB_DISABLE_XET", "1")
    import huggingface_hub

    return huggingface_hub


def _cached(name: str) -> Path | None:
    found = _hub().try_to_load_from_cache(name, _FILE)
    return Path(found) if isinstance(found, str) else None


def _download(name: str, progress: Progress) -> Path:
    hub, stage = _hub(), f"Downloading {name}"
    logging.getLogger(hub.__name__).setLevel(logging.ERROR)

    class Counter(hub.utils.tqdm):  # type: ignore[name-defined]
        def __init__(self, *, total: int | None = None, initial: int = 0, **_: Any) -> None:
            super().__init__(disable=True)
            self._done, self._total = initial, total or 0
            self.update(0)

        def update(self, n: int = 1) -> None:
            self._done += n
            progress.update(stage, self._done, self._total)

    def fetch() -> Path:
        # Fails at once when offline, where the download would retry for half a minute.
        address, patience = hub.hf_hub_url(name, _FILE), hub.constants.HF_HUB_DOWNLOAD_TIMEOUT
        hub.get_hf_file_metadata(address, token=False, timeout=patience)
        return Path(hub.hf_hub_download(name, _FILE, token=False, tqdm_class=Counter))

    progress.update(stage)
    try:
        return progress.wait_for(fetch)
    except Cancelled:
        raise
    except (hub.errors.RepositoryNotFoundError, hub.errors.RemoteEntryNotFoundError) as error:
        raise RobustLabError(
            f"There is no folder {name}, and huggingface.co has no public model of that name "
            f"with a {_FILE}. Try {QUICK}."
        ) from error
    except Exception as error:
        cause = getattr(error, "strerror", None) or "huggingface.co could not be reached"
        raise Offline(
            f"Cannot download {name}: {cause}. Try again when online, choose a folder that holds "
            f"its {_FILE} (--backbone), or train from scratch (--network compact)."
        ) from error
