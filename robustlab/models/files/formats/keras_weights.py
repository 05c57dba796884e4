"""Loading a rebuilt network's weights. Every one must be found, or it would stay random."""

import re
from collections import Counter, defaultdict
from functools import reduce
from itertools import count, takewhile
from typing import Any

import h5py

from robustlab.models.files.formats.keras_config import MODELS, Node, leaves
from robustlab.models.files.formats.keras_legacy import RebuiltNetwork


def load_hdf5_weights(rebuilt: RebuiltNetwork, file: Any) -> None:
    """Each outer layer has a list of arrays: those that were trainable, then the others."""
    for node in rebuilt.config["config"]["layers"]:
        trainable, frozen = _variables(rebuilt, node)
        if not (variables := _distinct(trainable + frozen)):
            continue
        group = file[node["config"]["name"]]
        names = _weight_names(group)
        _check_count(node, len(names), len(variables))
        for variable, name in zip(variables, names, strict=True):
            variable.assign(group[name][()])
    for layer in rebuilt.network.layers:
        if hasattr(layer, "finalize_state"):
            layer.finalize_state()


def load_archived_weights(rebuilt: RebuiltNetwork, file: Any) -> None:
    """Keras 2 files a layer under its class and a count, as layers/conv2d_1/vars/0."""
    stores: dict[str, dict[str, Any]] = defaultdict(dict)

    def collect(name: str, item: Any) -> None:
        # Windows wrote backslashes, and versions before 2.14 another name for the layers.
        path = name.replace("\\", "/").replace("_layer_checkpoint_dependencies", "layers")
        owner, _, index = path.rpartition("/vars/")
        if isinstance(item, h5py.Dataset):
            stores[f"{owner}/"][index] = item

    file.visititems(collect)
    loaded = set()

    def load(model: Node, folder: str) -> None:
        seen: Counter[str] = Counter()
        for node in model["config"]["layers"]:
            kind, layer = _snake_case(node["class_name"]), rebuilt.layer(node)
            if layer is not None and id(layer) in loaded:
                continue
            loaded.add(id(layer))
            path = f"{folder}layers/{kind}{f'_{seen[kind]}' if seen[kind] else ''}/"
            seen[kind] += 1
            if node["class_name"] in MODELS:
                load(node, path)
            elif layer is not None and layer.weights:
                own = {
                    key.removeprefix(path): stores[key] for key in stores if key.startswith(path)
                }
                _check_count(node, sum(map(len, own.values())), len(layer.weights))
                for inner, store in own.items():
                    reduce(_sublayer, inner.split("/")[:-1], layer).load_own_variables(store)

    load(rebuilt.config, "")


def _variables(rebuilt: RebuiltNetwork, node: Node) -> tuple[list[Any], list[Any]]:
    """The trainable and the frozen, each in the order that the file's Keras listed them."""
    if node["class_name"] not in MODELS:
        layer = rebuilt.layer(node)
        return (layer.trainable_weights, layer.non_trainable_weights) if layer else ([], [])
    parts = [_variables(rebuilt, layer) for layer in node["config"]["layers"]]
    trainable, frozen = ([each for part in parts for each in part[side]] for side in (0, 1))
    if node["config"].get("trainable", True):
        return trainable, frozen
    if rebuilt.is_keras2:
        return [], trainable + frozen
    return [], [
        each for layer in filter(None, map(rebuilt.layer, leaves(node))) for each in layer.weights
    ]


def _weight_names(group: Any) -> list[Any]:
    """A long list is stored in numbered pieces."""
    pieces = takewhile(group.attrs.__contains__, (f"weight_names{n}" for n in count()))
    return [name for key in list(pieces) or ["weight_names"] for name in group.attrs[key]]


def _distinct(variables: list[Any]) -> list[Any]:
    return list({id(variable): variable for variable in variables}.values())


def _sublayer(layer: Any, name: str) -> Any:
    attributes, name = vars(layer), name.lstrip("_")
    return attributes[name] if name in attributes else attributes[f"_{name}"]


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])", "_", name).lower()


def _check_count(node: Node, stored: int, needed: int) -> None:
    if stored != needed:
        name = node["config"].get("name")
        raise ValueError(f"its layer '{name}' needs {needed} arrays, but the file has {stored}")
