import pytest

from robustlab.data import DataRequest, open_dataset
from robustlab.models.files.options import ModelOptions
from robustlab.progress import Progress
from robustlab.study.making import make_model
from robustlab.study.testing import recipes_for, study_of
from tests.explaining import marked


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    return marked.save_photos(tmp_path_factory.mktemp("photos"), *marked.marked_photos())


@pytest.fixture(scope="session")
def bring(photos):
    """A model from a file or a function, as a run would hold it."""
    dataset = open_dataset(DataRequest(paths=(str(photos),), train=False), Progress())

    def brought(source, **options):
        given = ModelOptions(classes=marked.CLASSES, **options)
        (recipe,) = recipes_for([(source, "theirs")], [given], dataset)
        return make_model(recipe, study_of([recipe], dataset.request), dataset, 0, Progress())[0]

    return brought


@pytest.fixture(scope="session")
def keras_file(tmp_path_factory):
    return marked.save_keras(tmp_path_factory.mktemp("keras") / "theirs.keras")


@pytest.fixture(scope="session")
def kinds(bring, keras_file, tmp_path_factory):
    onnx = marked.save_onnx(tmp_path_factory.mktemp("onnx") / "theirs.onnx")
    return {
        "keras": bring(keras_file, scaling="0..1", channels="bgr", resize="stretch"),
        "cropping keras": bring(keras_file, scaling="0..1", channels="bgr", resize="crop"),
        "onnx": bring(onnx, scaling="0..255", channels="rgb", resize="stretch"),
        "scores": bring(marked.by_mark),
        "labels": bring(lambda images: marked.by_mark(images).argmax(axis=1)),
    }
