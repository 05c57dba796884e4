import pytest

from tests.testing.made import save_model, save_photos


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    """A working folder with `photos` and `mine.onnx`. Figures are slow, so none is drawn."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("robustlab.report.outputs.key_charts", lambda *_: ())
    save_photos(tmp_path / "photos")
    save_model(tmp_path / "mine.onnx")
    return tmp_path
