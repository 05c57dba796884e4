"""A model from elsewhere is given its images the right way, or the user is asked."""

from contextlib import nullcontext
from dataclasses import dataclass, field, replace

import numpy as np
import pytest
from onnx import helper
from scipy.special import expit, log_softmax, softmax

from robustlab.data import ImageSpec
from robustlab.errors import Cancelled, RobustLabError
from robustlab.images import image_keys
from robustlab.models.examples import Task
from robustlab.models.files.classifier import ImportedClassifier, RunningModel
from robustlab.models.files.metadata import MINUS_ONE_TO_ONE, ZERO_TO_ONE, Metadata
from robustlab.models.files.options import ModelOptions
from robustlab.models.files.signature import Signature
from robustlab.models.files.vetting import check_model_file
from robustlab.models.preprocessing import centre_and_spread
from robustlab.models.settling import Sample, Undecided, settle
from robustlab.progress import Progress
from tests.models.outside_models import save_graph

CLASSES = ("ash", "birch", "cedar", "elm")
PATTERNS = np.random.default_rng(0).uniform(20, 235, (12, 8, 8, 3))
KNOWN = {"scaling": "0..1", "channels": "rgb"}


def make_sample(classes=CLASSES, patterns=None, count=240, noise=30):
    random = np.random.default_rng(1)
    labels = random.integers(len(classes), size=count)
    chosen = PATTERNS[patterns or slice(None)][labels]
    photos = (chosen + random.normal(0, noise, chosen.shape)).clip(0, 255).astype(np.uint8)
    return with_photos(Sample(Task(classes, None), photos, labels, image_keys(photos)), photos)


def with_photos(sample, photos):
    sizes = tuple({photo.shape[:2] for photo in photos})
    task = Task(sample.task.classes, ImageSpec(photos[0].shape, None, sizes))
    return replace(sample, task=task, photos=photos)


def scaled(pixels, scaling):
    centre, spread = centre_and_spread(scaling)
    return (pixels - centre) / spread


@dataclass
class Model:
    function: object
    signature: Signature
    metadata: Metadata = field(default_factory=Metadata)
    name = "model"
    seen = 0
    blamed = nullcontext

    def first_normalisation(self):
        return None

    def __call__(self, batch):
        self.seen += len(batch)
        return self.function(batch)


def matcher(scaling="0..1", patterns=range(4), bgr=False, ending=None, **stated):
    """It looks for its patterns value by value, and so sees nothing under another scaling."""
    wanted = scaled(PATTERNS[list(patterns)][..., :: -1 if bgr else 1], scaling)
    reach = 40 / centre_and_spread(scaling)[1]

    def scores(batch):
        near = np.exp(-(((batch.reshape(-1, 1, 8, 8, 3) - wanted) / reach) ** 2) / 2)
        logits = 16 * near.mean(axis=(2, 3, 4))
        return ending(logits) if ending else logits - 10

    signature = Signature(None, (8, 8, 3), "float32", None)
    return Model(scores, signature, Metadata.of("config.json", **stated))


def settled(model, sample=None, **options):
    running = RunningModel(model, model)
    return settle(running, ModelOptions(**options), sample or make_sample(), Progress())


def asked(model, sample=None, **options):
    with pytest.raises(Undecided) as raised:
        settled(model, sample, **options)
    for candidate in raised.value.candidates:
        settled(model, sample, **options, **candidate.options.model_dump(exclude_none=True))
    return raised.value


def probabilities(model, result, sample):
    classifier = ImportedClassifier(RunningModel(model, model), result.interface)
    return classifier.probabilities(classifier.preprocessing.apply(sample.photos))


def accuracy(model, result, sample):
    return (probabilities(model, result, sample).argmax(axis=1) == sample.labels).mean()


@pytest.mark.parametrize(
    ("scaling", "channels"),
    [("0..1", "rgb"), ("0..1", "bgr"), ("0..255", "rgb"), ("-1..1", "rgb"), ("caffe", "bgr")],
)
def test_decisive_evidence_settles_the_pixels(scaling, channels):
    result = settled(matcher(scaling, bgr=channels == "bgr"))
    used = result.interface.preprocessing
    assert (used.scaling, used.channels) == (scaling, channels)
    assert f"scaling {scaling}, {channels.upper()} order (from its scores" in result.notes[0]


def test_the_user_comes_before_the_metadata_and_each_is_cited():
    model = matcher(scaling="0..1")
    model.metadata = replace(
        Metadata.of("config.json", scaling=MINUS_ONE_TO_ONE, channels="rgb", classes=CLASSES),
        remarks=("Ignored labels.txt.",),
    )
    result = settled(model, scaling="0..1")
    assert result.notes == (
        "Pixels have scaling 0..1 (as set), RGB order (from config.json).",
        "Classes are matched by name (from config.json).",
        "Ignored labels.txt.",
    )
    assert result.provenance.keys() == {"scaling", "channels", "classes"}


def test_a_known_model_costs_one_small_pass():
    model = matcher()
    settled(model, make_sample(count=2000), **KNOWN, classes=CLASSES)
    assert model.seen == 32


def test_caffe_implies_bgr_unless_the_channels_are_given():
    model = matcher("caffe", bgr=True)
    assert settled(model, scaling="caffe").interface.preprocessing.channels == "bgr"
    given = settled(model, scaling="caffe", channels="rgb", classes=CLASSES)
    assert given.interface.preprocessing.channels == "rgb"


def gain_blind(threshold):
    """Any usual scaling is right on clean photos. Faint ones need enough gain."""
    kernel = PATTERNS[:4].reshape(4, -1)
    kernel = kernel - kernel.mean(axis=1, keepdims=True)

    def scores(batch):
        rows = batch.reshape(len(batch), -1)
        spread = rows.std(axis=1, keepdims=True)
        return (spread > threshold) * 7 * (rows @ kernel.T) / spread / kernel.std() / 192

    return Model(scores, Signature(None, (8, 8, 3), "float32", 4))


def test_a_tie_is_undecided_only_if_corruption_separates_it():
    question = asked(gain_blind(0.15))
    assert {each.accuracy for each in question.candidates} == {1}
    assert np.ptp([each.corrupted_accuracy for each in question.candidates]) > 0.5
    assert "--scaling 0..1" in str(question)
    assert "--scaling=-1..1" in str(question)
    assert settled(gain_blind(0)).interface.preprocessing.scaling == "0..1"


def test_a_scaling_off_the_menu_is_not_taken_for_the_nearest():
    assert "--scaling" in str(asked(matcher("0.17/1")))


def test_dark_photos_cannot_show_the_scaling():
    sample = make_sample()
    assert "dark" in asked(gain_blind(0), with_photos(sample, sample.photos // 3)).question


def test_metadata_that_leaves_the_model_at_chance_is_questioned():
    model = matcher("0..255")
    model.metadata = Metadata.of("config.json", scaling=ZERO_TO_ONE, channels="rgb")
    model.function, function = lambda batch: function(batch).round(), model.function
    first, second, *_ = asked(model).candidates
    assert (first.options.scaling, second.options.scaling) == ("0..255", "0..1")


def save_normalised(path, photos, scaling, leftover=0):
    """Only its batch normalisation tells: it predicts from each photo's pattern alone."""
    random = np.random.default_rng(2)
    mixing = np.concatenate([np.eye(3), random.normal(size=(5, 3))])
    received = scaled(photos, scaling) @ mixing.T
    mean, variance = received.mean(axis=(0, 1, 2)), received.var(axis=(0, 1, 2))
    mean, variance = (1 - leftover) * mean, (1 - leftover) * variance + leftover
    patterns = (scaled(PATTERNS[:4], scaling) @ mixing.T - mean) / np.sqrt(variance)
    patterns -= patterns.mean(axis=(1, 2), keepdims=True)
    arrays = {"mixing": mixing[..., None, None], "ones": np.ones(8), "zeros": np.zeros(8)}
    arrays |= {"mean": mean, "variance": variance, "bias": np.array([2, 0, 0, 0])}
    arrays["kernel"] = patterns.transpose(3, 1, 2, 0).reshape(-1, 4) / 60
    nodes = [
        helper.make_node("Conv", ["x", "mixing"], ["c"]),
        helper.make_node("BatchNormalization", ["c", "ones", "zeros", "mean", "variance"], ["n"]),
        helper.make_node("Flatten", ["n"], ["rows"]),
        helper.make_node("Gemm", ["rows", "kernel", "bias"], ["y"]),
    ]
    file = check_model_file(save_graph(path, nodes, arrays, [1, 3, 8, 8], 4))
    return RunningModel(file, file.start(Progress()))


@pytest.mark.parametrize("leftover", [0, 0.22])
@pytest.mark.parametrize("scaling", ["0..1", "-1..1", "0.5/1"])
def test_a_batch_normalisation_verifies_the_scaling(tmp_path, scaling, leftover):
    sample = make_sample()
    running = save_normalised(tmp_path / "model.onnx", sample.photos, scaling, leftover)
    result = settle(running, ModelOptions(), sample, Progress())
    assert result.interface.preprocessing.scaling == scaling
    assert "batch normalisation" in result.provenance["scaling"]


def test_a_batch_normalisation_offers_an_unusual_scaling(tmp_path):
    sample = make_sample()
    running = save_normalised(tmp_path / "model.onnx", sample.photos, "0.25/0.7")
    with pytest.raises(Undecided) as raised:
        settle(running, ModelOptions(), sample, Progress())
    assert "0.25/0.7" in [each.options.scaling for each in raised.value.candidates]


@pytest.mark.parametrize("resize", ["crop", "stretch"])
def test_crop_is_told_from_stretch(resize):
    sample = make_sample()
    padded = np.pad(sample.photos, [(0, 0), (0, 0), (4, 4), (0, 0)])
    photos = padded if resize == "crop" else sample.photos.repeat(2, axis=2)
    result = settled(matcher(), with_photos(sample, photos), **KNOWN)
    assert result.interface.preprocessing.resize == resize
    assert result.provenance["interpolation"] == "the default"


def test_an_interpolation_that_matters_is_asked_about_or_else_stated():
    sample = make_sample()
    large = with_photos(sample, sample.photos.repeat(2, axis=1).repeat(2, axis=2))
    model = gain_blind(0.09)
    model.metadata = Metadata.of("config.json", scaling=ZERO_TO_ONE, channels="rgb")
    question = asked(model, large)
    assert [each.options.interpolation for each in question.candidates] == ["area", "bilinear"]
    assert "interpolation matters" in settled(model, large, **KNOWN).notes[-1]


def test_a_flat_input_may_be_channels_first():
    inner = matcher().function
    flat = Signature(None, (192,), "float32", 4)
    model = Model(lambda rows: inner(rows.reshape(-1, 3, 8, 8).transpose(0, 2, 3, 1)), flat)
    assert settled(model, **KNOWN, classes=CLASSES).interface.channels_first


def test_a_model_of_any_size_needs_one_unless_the_photos_have_one():
    model, sample = matcher(), make_sample()
    model.signature = Signature(None, (None, None, 3), "float32", 4)
    assert settled(model).provenance["size"] == "the images"
    mixed = [photo.repeat(1 + at % 2, axis=0) for at, photo in enumerate(sample.photos)]
    sample = with_photos(sample, mixed)
    with pytest.raises(RobustLabError, match="--size"):
        settled(model, sample)
    assert accuracy(model, settled(model, sample, size=8), sample) == 1
    inner = model.function
    model.function = lambda batch: inner(batch[:, :: batch.shape[1] // 8])
    assert "not resized" in settled(model, sample, **KNOWN, resize="none").notes[1]


@pytest.mark.parametrize(
    ("classes", "names"),
    [
        (("Ash_Tree", "birch", "n-01"), ("N1", "ash tree", "oak", "BIRCH")),
        (
            ("tabby cat", "tench", "n01443537"),
            ("n01443537 goldfish", "tabby, tabby cat", "x", "tench"),
        ),
    ],
)
def test_classes_are_matched_by_name(classes, names):
    model, sample = matcher(classes=names), make_sample(classes, [1, 3, 0])
    result = settled(model, sample)
    assert result.interface.outputs.order == (1, 3, 0, 2)
    assert result.interface.outputs.extra_classes == (names[2],)


def test_names_come_from_a_file_or_from_the_dataset(tmp_path):
    model, names = matcher(patterns=[3, 2, 1, 0]), CLASSES[::-1]
    (tmp_path / "names.txt").write_text("\n".join(names))
    by_file = settled(model, classes=str(tmp_path / "names.txt"))
    by_dataset = settled(model, replace(make_sample(), class_order=names))
    assert by_file.interface.outputs.order == by_dataset.interface.outputs.order == (3, 2, 1, 0)


def test_placeholders_name_nothing():
    result = settled(matcher(classes=tuple(f"LABEL_{at}" for at in range(4))))
    assert "alphabetical" in result.notes[-1]


def test_numbered_classes_may_be_sorted_either_way_or_be_a_subset():
    classes = tuple(map(str, range(12)))
    alphabetical = matcher(patterns=map(int, sorted(classes)))
    for model in (matcher(patterns=range(12)), alphabetical):
        assert accuracy(model, settled(model, make_sample(classes)), make_sample(classes)) == 1
    subset = settled(matcher(patterns=range(10)), make_sample(("3", "07"), [3, 7]))
    assert subset.interface.outputs.order[:3] == (3, 7, 0)


@pytest.mark.parametrize("patterns", [[0, 2, 1, 3], [1, 2, 3, 0]])
@pytest.mark.parametrize("stated", [None, CLASSES])
def test_a_clearly_better_order_is_offered_unless_the_user_gave_one(patterns, stated):
    model = matcher("-1..1", patterns, classes=stated)
    question = asked(model)
    first = question.candidates[0]
    assert first.options.classes == tuple(CLASSES[at] for at in patterns)
    assert (first.options.scaling, first.accuracy) == ("-1..1", 1)
    assert ", ".join(first.options.classes) in str(question)
    fixed = settled(model, scaling="-1..1", channels="rgb", class_order="natural")
    assert fixed.interface.outputs.order == (0, 1, 2, 3)


@pytest.mark.parametrize("seed", range(10))
def test_chance_is_undecided_unless_there_is_one_reading_and_noise_reorders_nothing(seed):
    sample = replace(make_sample(), labels=np.random.default_rng(seed).integers(4, size=240))
    assert settled(matcher(), sample, **KNOWN).interface.outputs.order == (0, 1, 2, 3)
    if not seed:
        assert "chance" in asked(matcher(), sample).question


@pytest.mark.parametrize(
    ("ending", "logits"),
    [
        (lambda x: x, True),
        (lambda x: log_softmax(x, axis=1), True),
        (lambda x: softmax(x, axis=1), False),
        (lambda x: 100 * softmax(x, axis=1), False),
        (lambda x: np.round(256 * softmax(x, axis=1)) / 256, False),
        (lambda x: np.diff(x), True),
        (lambda x: expit(np.diff(x)), False),
    ],
)
def test_every_kind_of_score_gives_the_same_probabilities(ending, logits):
    model, sample = matcher(patterns=range(2), ending=ending), make_sample(CLASSES[:2])
    result = settled(model, sample)
    expected = softmax(matcher(patterns=range(2))(sample.photos / 255), axis=1)
    assert result.interface.outputs.logits == logits
    assert np.allclose(probabilities(model, result, sample), expected, atol=0.005)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (matcher(ending=lambda x: x * np.nan), {}, "NaN or infinite"),
        (matcher(ending=lambda x: np.where(x[:, :1] > 10, np.inf, x)), KNOWN, r"for \d+ of \d+"),
        (matcher(patterns=range(3)), {}, "tells 3 classes apart, but the data has 4"),
        (matcher(patterns=range(6)), {}, "nothing says which they are"),
        (matcher(classes=("ash", "birch", "cedar", "oak")), {}, "no class called 'elm'"),
        (matcher(patterns=range(5), classes=(*CLASSES, "elm")), {}, "'elm' does not match one"),
        (matcher(), {"classes": CLASSES[:3]}, "has 4 classes, but 3 are named"),
        (matcher(), {"size": 16}, "takes images of 8×8"),
        (Model(None, Signature(None, (8, 8, 3), "uint8", 4)), KNOWN, "only be 0..255"),
    ],
)
def test_what_cannot_work_gets_a_clear_message(model, options, message):
    with pytest.raises(RobustLabError, match=message) as raised:
        settled(model, **options)
    assert not isinstance(raised.value, Undecided)


def test_it_can_be_cancelled():
    model, progress = matcher(), Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        settle(RunningModel(model, model), ModelOptions(), make_sample(), progress)
