import csv

import numpy as np
import PIL.Image
import pytest

from robustlab.analysis import Results
from robustlab.analysis.single_image import ModelCache, prepared
from robustlab.corruptions import CLEAN
from robustlab.data import open_dataset, read_image
from robustlab.progress import Progress
from robustlab.study import Study, run_study
from tests.models.outside_models import save_small_onnx


def test_predict_and_try_treat_a_photo_as_the_run_did(robustlab, tmp_path):
    random = np.random.default_rng(0)
    for number in range(40):
        height, width = [(300, 500), (700, 280), (40, 30), (1200, 1100)][number // 2 % 4]
        coarse = PIL.Image.fromarray(random.integers(0, 256, (24, 24, 3), np.uint8))
        (folder := tmp_path / "photos" / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        coarse.resize((width, height), PIL.Image.Resampling.NEAREST).save(folder / f"{number}.jpg")
    file = {
        "path": str(save_small_onnx(tmp_path / "theirs.onnx", outputs=2)),
        "scaling": "0.5/10",
        "channels": "rgb",
        "resize": "crop",
        "interpolation": "nearest",
        "classes": ("a", "b"),
    }
    study = Study().changed(
        models=["mlp", {"name": "theirs", "file": file}],
        tests=["clean"],
        data={"paths": [str(tmp_path / "photos")], "size": (8, 8), "test_share": 0.5},
    )
    dataset = open_dataset(study.data, Progress())
    run = run_study(study, dataset, tmp_path / "run", Progress())
    names, cache = [dataset.origin(place) for place in run.locate_test(dataset)], ModelCache()
    photos = [prepared(read_image(tmp_path / "photos" / name), run, CLEAN) for name in names]
    tried = [cache.predict(Results(run), photo, Progress()) for photo in photos]
    for model in run.models:
        printed = robustlab("predict", run.folder, tmp_path / "photos", "--model", model.name).out
        rows = {row["image"]: row for row in csv.DictReader(printed.splitlines())}
        stored = model.predictions[CLEAN]
        confidence = pytest.approx(stored.confidence.astype(float), abs=4e-4)
        assert [rows[name]["label"] for name in names] == ["ab"[at] for at in stored.predicted]
        assert [float(rows[name]["confidence"]) for name in names] == confidence
        assert [each[model.name].probabilities.max() for each in tried] == confidence
