"""Why a file is not opened, and what to do instead. Each follows the file's name."""

from io import BytesIO
from pathlib import Path
from zipfile import ZipFile, is_zipfile

PICKLE_SUFFIXES = (".pt", ".pth", ".ckpt", ".pkl", ".pickle", ".joblib")
_PICKLE_HEADERS = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")

DAMAGED = "is damaged or incomplete. Save or copy the model again"
NOT_A_MODEL = "is not a .keras, .h5, .onnx or .tflite model. Save or convert it to one of those"
KERAS_WEIGHTS = (
    "holds weights but no architecture. Build the model in Python, call its load_weights with "
    "this file, and save the whole with `model.save('model.keras')`"
)
KERAS_TO_TFLITE = (
    "Convert the model in Python with `import tensorflow as tf; "
    "open('model.tflite', 'wb').write(tf.lite.TFLiteConverter.from_keras_model(model).convert())`"
)
_FROM_TORCH = "`torch.onnx.export(model.eval(), (example,), 'model.onnx')`"
_PICKLE = (
    "is a pickle, which can run any code when opened. Convert the model to ONNX: from PyTorch "
    f"with {_FROM_TORCH}, from scikit-learn with "
    "`onnx.save(skl2onnx.to_onnx(model, x[:1].astype('float32')), 'model.onnx')`"
)
_SAFETENSORS = (
    "holds weights but no architecture. Convert the model to ONNX: from Hugging Face with "
    "`optimum-cli export onnx --model FOLDER --task image-classification onnx-model`, from "
    f"PyTorch with {_FROM_TORCH}"
)
_LFS_POINTER = "is a Git LFS pointer, not the model itself. Fetch the model with `git lfs pull`"
_ZIPPED = "is a zip archive, not a model. Unpack it, and open the model file or its folder"


def on_saved_model(folder: Path) -> str:
    return (
        "is a TensorFlow SavedModel, which can run code when opened. If you trust it, convert it "
        "in Python with `import tensorflow as tf; open('model.tflite', 'wb').write("
        f"tf.lite.TFLiteConverter.from_saved_model({str(folder)!r}).convert())`"
    )


def on_other_file(content: bytes, path: Path) -> str | None:
    """For a file in no format that RobustLab runs. None if it is nothing known."""
    suffix = path.suffix.lower()
    if content.startswith(b"version https://git-lfs"):
        return _LFS_POINTER
    if path.name == "saved_model.pb":
        return on_saved_model(path.parent)
    if suffix == ".safetensors":
        return _SAFETENSORS
    if content.startswith(_PICKLE_HEADERS) or suffix in PICKLE_SUFFIXES:
        return _PICKLE
    if content.startswith(b"PK") and is_zipfile(BytesIO(content)):
        with ZipFile(BytesIO(content)) as archive:
            return _PICKLE if any(name.endswith(".pkl") for name in archive.namelist()) else _ZIPPED
    return None
