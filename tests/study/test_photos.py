"""A score on photos must predict what a real camera would give."""

import csv
import io
import mmap

import numpy as np
import PIL.Image
import PIL.ImageFilter
import pytest

from robustlab.analysis import Results, verdict
from robustlab.corruptions import Condition
from robustlab.data import Split, limits, match_spec, read_image
from robustlab.data.images.sizing import stretch
from robustlab.data.photos import photos_at
from robustlab.errors import RobustLabError
from robustlab.models import classical
from robustlab.models.examples import Examples
from robustlab.models.model import train_model
from robustlab.progress import Progress
from robustlab.study import extend_run, find_recipe, load_study, open_model, open_run, run_study
from tests.data.making import encoded, fill, opened, put
from tests.models.outside_models import job_for, save_tiny_resnet

SIZES = {
    "wide": [(100, 178)],
    "tall": [(178, 100)],
    "tiny": [(24, 40)],
    "large": [(512, 800)],
    "mixed": [(100, 178), (160, 100), (100, 100)],
}
SUBJECTS = {"disc": (1, 1), "flat": (1, 0.55), "striped": (1, 1), "upright": (0.55, 1)}


def scene(subject, size, random):
    """A square that holds the photo however the camera is rotated."""
    side, radius = max(size), 0.4 * min(size) * random.uniform(0.95, 1.05)
    y, x = (np.indices((side, side), np.float32) - (side - 1) / 2) / radius
    across, down = SUBJECTS[subject]
    inside = (x / across) ** 2 + (y / down) ** 2 < 1
    shade = 170 + 80 * np.cos(9 * np.pi * np.hypot(x, y)) * (subject == "striped")
    grey = np.where(inside, shade, 60) + random.uniform(-8, 8)
    return (grey[..., None] * random.uniform(0.9, 1, 3)).clip(0, 255).astype(np.uint8)


def framed(square, size):
    top, left = ((len(square) - each) // 2 for each in size)
    return PIL.Image.fromarray(square[top : top + size[0], left : left + size[1]].copy())


def photograph(folder, sizes, blur=0, count=9):
    random = np.random.default_rng(0)
    for subject in SUBJECTS:
        for number in range(count):
            size, split = sizes[number % len(sizes)], "test" if number < 3 else "train"
            square, name = scene(subject, size, random), f"{subject}/{number}.bmp"
            put(folder / "data" / split / name, encoded(photo := framed(square, size), "BMP"))
            if split == "test":
                put(folder / "turned" / name, encoded(framed(np.rot90(square), size), "BMP"))
                blurred = photo.filter(PIL.ImageFilter.GaussianBlur(blur))
                put(folder / "blurred" / name, encoded(blurred, "BMP"))
    return folder / "data"


@pytest.mark.parametrize("shape", SIZES)
def test_reported_scores_are_those_of_a_real_camera(robustlab, tmp_path, shape):
    side = min(SIZES[shape][0])
    data, run = photograph(tmp_path, SIZES[shape], blur=side / 100), tmp_path / "run"
    tests = {"turned": "rotate=90", "blurred": f"gaussian-blur={min(side, 256) / 100}"}
    options = [word for test in tests.values() for word in ("--test", test)]
    model = "nearest-neighbours"
    robustlab("run", "--data", data, "--size", 64, "--models", model, *options, "--out", run)
    finished = open_run(run)
    assert min(finished.tested_shape[:2]) == min(side, 256)
    for folder, test in tests.items():
        table = robustlab("predict", run, tmp_path / folder, "--model", model).out
        rows = list(csv.DictReader(io.StringIO(table)))
        real = np.mean([row["image"].startswith(row["label"]) for row in rows])
        predicted = finished.models[0].predictions[Condition.parse(test)].predicted
        assert np.mean(predicted == finished.test.labels) == pytest.approx(real, abs=0.05)
        assert real > 0.2


def test_training_corrupts_the_photo_before_it_is_resized(tmp_path):
    dataset = opened(photograph(tmp_path, SIZES["wide"]))
    recipe = find_recipe("clean").checked(
        {"name": "turned", "augment": [{"condition": "rotate=90"}]}
    )
    train = Examples.of(dataset, Split.TRAIN)
    discs = np.flatnonzero(train.labels == 0)
    # A disc is the same after a real rotation, but not once it has been squeezed into a square.
    change = recipe.draw(train, discs, seed=0)[0] - train.images(discs).astype(float)
    assert np.abs(change).mean() < 2


def test_dark_photos_are_not_taken_for_ink(tmp_path):
    random = np.random.default_rng(0)
    y, x = np.mgrid[-1:1:128j, -1:1:128j]
    for number in range(12):
        texture = stretch(random.integers(0, 256, (12, 12, 1), np.uint8), (128, 128))[..., 0]
        night = (texture * np.exp(-3 * (x * x + y * y))).astype(np.uint8)
        put(tmp_path / "ab"[number % 2] / f"{number}.png", encoded(night))
    spec, larger = opened(tmp_path).spec, stretch(night[..., None], (150, 150))
    assert (spec.kind, spec.background, spec.ink) == ("photo", None, None)
    assert np.array_equal(match_spec(larger, spec), stretch(larger, (64, 64)))
    assert max(opened(tmp_path, kind="drawing").background) < 12
    earlier = opened(tmp_path, revision=2).spec
    assert earlier.background is not None and earlier.photo_side is None


def test_pen_on_paper_is_a_drawing_unless_told_otherwise(tmp_path):
    for number in range(8):
        page = np.full((200, 150), 245, np.uint8)
        page[30 : 170 - number, 70:76] = page[40 + 10 * number : 46 + 10 * number, 30:120] = 30
        put(tmp_path / "ab"[number % 2] / f"{number}.png", encoded(page))
    assert (opened(tmp_path).spec.kind, opened(tmp_path).background) == ("drawing", (245,))
    assert opened(tmp_path, kind="photo").background is None
    assert opened("digits").spec.kind == "drawing"


def test_a_corrupted_copy_keeps_the_photos_size(robustlab, tmp_path):
    data = photograph(tmp_path, [(300, 400), (90, 60)], count=5)
    robustlab("corrupt", data, "flip-vertical", "--out", tmp_path / "out")
    copies = {read_image(path)[::-1].tobytes() for path in (tmp_path / "out").rglob("*.png")}
    assert copies == {read_image(path).tobytes() for path in data.rglob("*.bmp")}


def test_a_corrupted_array_file_opens_as_its_photos_do(robustlab, tmp_path):
    data = photograph(tmp_path, [(120, 160)], count=5)
    robustlab("corrupt", data, "fog@1", "--out", copy := tmp_path / "copy.npz")
    assert np.load(copy)["x"].shape == (20, 120, 160, 3)
    assert opened(copy).spec == opened(data).spec


def test_photos_come_from_the_cache_and_survive_its_damage(tmp_path, home):
    data = photograph(tmp_path, [(300, 400), (90, 60)], count=5)
    dataset, rows = opened(data), np.arange(20)
    first = photos_at(dataset, rows, 256)[:]
    assert {photo.shape[:2] for photo in first} == {(256, 341), (90, 60)}
    [store] = home.rglob("photos")
    store.write_bytes(store.read_bytes()[:500_000][::-1])
    assert all(map(np.array_equal, photos_at(dataset, rows, 256)[:], first, strict=True))
    data.rename(tmp_path / "gone")
    assert all(map(np.array_equal, photos_at(dataset, rows, 256)[:], first, strict=True))


def test_data_on_disk_gives_the_same_as_data_in_memory(tmp_path, monkeypatch):
    folder = fill(tmp_path, "a", "b", count=20, shape=(24, 24, 3))
    in_memory = opened(folder, size=(32, 32))
    monkeypatch.setattr(limits, "MOST_HELD", 1000)
    cached = opened(folder, size=(32, 32))
    for on_disk in cached, opened(folder.rename(f"{folder}2"), size=(32, 32)):
        owner = on_disk.images
        while isinstance(owner, np.ndarray):
            owner = owner.base
        assert isinstance(owner, mmap.mmap) and on_disk.fingerprint == in_memory.fingerprint


def test_classical_models_hold_a_bounded_number_of_images(tmp_path, monkeypatch):
    dataset = opened(fill(tmp_path, "a", "b", count=40))

    def trained(name):
        return train_model(job_for(dataset, find_recipe(name), epochs=2), Progress())

    whole = {name: trained(name)[0].classifier.arrays for name in ("naive-bayes", "mlp")}
    monkeypatch.setattr(classical, "_MOST_VALUES", 144 * 24)
    for name, arrays in whole.items():
        for key, array in trained(name)[0].classifier.arrays.items():
            assert array == pytest.approx(arrays[key], rel=1e-3)
    model, record = trained("nearest-neighbours")
    assert np.bincount(model.classifier.arrays["labels"]).tolist() == [12, 12]
    assert "24 of the training images" in record.notes[0]


@pytest.fixture(scope="module")
def subjects(tmp_path_factory):
    return opened(photograph(tmp_path_factory.mktemp("subjects"), [(36, 48)], count=36))


def study_for(dataset, **training):
    changes = {"models": ["clean"], "tests": ["clean"], "on_photos": {"models": (), "tests": ()}}
    return load_study("four-models").changed(data=dataset.request, training=training, **changes)


def test_the_default_study_gains_a_camera_on_photos_alone(subjects):
    study = load_study("four-models")
    on_photos, on_digits = study.for_data(subjects.spec), study.for_data(opened("digits").spec)
    assert (on_digits.models, on_digits.tests) == (study.models, study.tests)
    assert on_photos.models == (*study.models, find_recipe("camera"))
    assert {"low-light@3", "cheap-webcam", "rotate=90"} <= set(map(str, on_photos.tests))


def test_a_trial_chooses_the_network_and_a_resumed_run_keeps_it(subjects, tmp_path):
    backbone = str(save_tiny_resnet(tmp_path / "backbone"))
    study = study_for(subjects, backbone=backbone, effort="quick")
    run = run_study(study, subjects, tmp_path / "run", Progress())
    trial = run.manifest.network_trial
    assert trial.accuracies[trial.winner] == max(trial.accuracies.values())
    assert set(trial.accuracies) == {"compact", "pretrained"}
    assert run.study.training.network == trial.winner
    assert f"The {trial.winner} network won" in str(verdict(Results(run)))
    assert run_study(study, subjects, run.folder, Progress()).manifest == run.manifest


def test_a_run_is_not_resumed_with_another_network_or_kind(subjects, tmp_path):
    study = study_for(subjects).changed(models=["naive-bayes"])
    run_study(study.changed(training={"network": "deep"}), subjects, tmp_path / "deep", Progress())
    with pytest.raises(RobustLabError, match="differs in training"):
        run_study(study, subjects, tmp_path / "deep", Progress())
    run_study(study, subjects, tmp_path / "run", Progress())
    with pytest.raises(RobustLabError, match="another kind"):
        drawings = opened(*subjects.request.paths, kind="drawing")
        run_study(study, drawings, tmp_path / "run", Progress())


def test_offline_the_run_goes_on_from_scratch_and_says_so(subjects, tmp_path):
    run = run_study(study_for(subjects, epochs=1), subjects, tmp_path, Progress())
    assert run.study.training.network == "compact"
    [doubt] = [each for each in verdict(Results(run)).doubts if each.code == "offline"]
    assert "from scratch" in doubt.text


def test_a_fine_tuned_network_changes_its_own_copy_of_the_backbone(subjects, tmp_path):
    backbone = str(save_tiny_resnet(tmp_path / "backbone"))
    study = study_for(subjects, network="fine-tuned", backbone=backbone, epochs=3)
    frozen = {"name": "frozen", "network": "pretrained", "denoiser": {}}
    run = run_study(study.changed(models=["clean", frozen]), subjects, tmp_path / "r", Progress())
    tuned, frozen = (open_model(run, name, None, Progress()) for name in ("clean", "frozen"))
    weights = (each.classifier.backbone.network.get_weights()[0] for each in (tuned, frozen))
    assert not np.array_equal(*weights)
    for model, trained in zip((tuned, frozen), run.models, strict=True):
        scores = model.probabilities(run.test_photos(subjects), Progress())
        [stored] = trained.predictions.values()
        assert scores.max(axis=1) == pytest.approx(stored.confidence, abs=1e-3)


def test_a_run_from_before_kinds_keeps_its_preparation(tmp_path):
    dataset = opened(photograph(tmp_path, SIZES["wide"]), revision=2)
    study = study_for(dataset).changed(models=["naive-bayes"], tests=["gaussian-blur=2"])
    run = run_study(study, dataset, tmp_path / "run", Progress())
    today, added = opened(tmp_path / "data"), [find_recipe("nearest-neighbours")]
    # Where nothing is padded, the two have the same images and differ in their spec alone.
    vars(today)["fingerprint"] = dataset.fingerprint
    wider = extend_run(run, today, Progress(), models=added)
    assert wider.tested_shape == (64, 64, 3) and not (run.folder / "earlier").exists()
