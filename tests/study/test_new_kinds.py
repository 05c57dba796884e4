"""A kind of classifier and a corruption that exist only here go through the whole product."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pytest

from robustlab.analysis import Results, findings
from robustlab.arrays import read_arrays, write_arrays
from robustlab.corruptions import CLEAN, CORRUPTIONS, Condition, Corruption
from robustlab.models.classifier import softmax
from robustlab.models.preprocessing import Preprocessing
from robustlab.models.recipe import KINDS, TrainedRecipe, register
from robustlab.models.training.history import TrainingRecord
from robustlab.progress import Progress
from robustlab.study import load_study, open_model, open_run, save_study

STUDY = """
tests = ["clean", "dim@1", "dim@3", "dim@5"]
data = "digits-8x8"
models = [
    { name = "centres", classifier = "nearest-centre", side = 4 },
    { name = "hardened", classifier = "nearest-centre", augment = [{ condition = "dim@5" }] },
]
"""


@dataclass
class Centres:
    centres: np.ndarray

    @property
    def preprocessing(self):
        return Preprocessing(shape=self.centres.shape[1:], scaling="0..1")

    def probabilities(self, inputs):
        return softmax(-np.square(inputs[:, None] - self.centres).sum(axis=(2, 3, 4)))

    def save(self, folder):
        write_arrays(folder / "centres.npz", {"centres": self.centres})


class CentresRecipe(TrainedRecipe):
    classifier: Literal["nearest-centre"]
    side: int = 8

    def fit(self, job, progress):
        preprocessing = Preprocessing(shape=(self.side, self.side, 1), scaling="0..1")
        inputs, labels = preprocessing.apply(job.draw(slice(None), epoch=0)[0]), job.train.labels
        centres = [inputs[labels == label].mean(axis=0) for label in np.unique(labels)]
        return Centres(np.array(centres)), TrainingRecord()

    def load(self, folder, training, task, progress):
        return Centres(**read_arrays(folder / "centres.npz"))


DIM = Corruption(
    name="dim",
    title="Dimming",
    family="Light and colour",
    description="Turns the light down.",
    unit="fraction of light lost",
    apply=lambda batch: batch.images * (1 - batch.levels[:, None, None, None]).astype("f4"),
    limits=(0, 1),
    small=(0.2, 0.4, 0.6, 0.8, 0.9),
)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    register(CentresRecipe)
    monkeypatch.setitem(CORRUPTIONS, DIM.name, DIM)
    yield
    del KINDS["nearest-centre"]


def test_both_are_trained_scored_stored_reopened_and_reported(robustlab, tmp_path):
    (file := tmp_path / "toy.toml").write_text(STUDY)
    robustlab("run", file, "--out", folder := tmp_path / "run")
    robustlab("extend", folder, "--test", "dim=0.5+rotate=10")
    robustlab("report", folder, "--out", report := tmp_path / "report.html")

    run = open_run(folder)
    results, darkest = Results(run), Condition.parse("dim@5")
    assert run.is_complete
    assert results.score("centres", CLEAN).value > 0.7 > results.score("centres", darkest).value
    assert findings(results).recommended == "hardened"
    assert "dim@5" in report.read_text("utf-8")
    assert "nearest-centre" in report.read_text("utf-8")
    assert run.model("centres").record.preprocessing.shape == (4, 4, 1)
    assert open_model(run, "centres", None, Progress()).classifier.centres.shape == (10, 4, 4, 1)
    save_study(run.study, file)
    assert load_study(file) == run.study
