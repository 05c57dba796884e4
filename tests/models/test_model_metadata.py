import json

import numpy as np
import pytest
from onnx import helper

from robustlab.errors import RobustLabError
from robustlab.models.files.metadata import Metadata, Stated, read_class_names
from robustlab.models.files.vetting import check_model_file
from tests.models.outside_models import save_graph, save_small_onnx

NAMES = ("glass", "tin can", "papier mâché")
IMAGENET = ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
PROCESSOR = {"image_mean": IMAGENET[0], "image_std": IMAGENET[1], "resample": 3}


def metadata(folder, sidecars=(), **properties):
    """Of a model with three outputs that takes 56 by 56 pixels."""
    for name, content in dict(sidecars).items():
        text = content if isinstance(content, str) else json.dumps(content)
        (folder / name).write_text(text, encoding="utf-8")
    path = save_small_onnx(folder / "net.onnx", 3, (1, 3, 56, 56), **properties)
    return check_model_file(path).metadata


def values(found, *names):
    return tuple(getattr(found, name) and getattr(found, name).value for name in names)


@pytest.mark.parametrize(
    "text",
    [
        "glass\ntin can\npapier mâché",
        "\ufeff0 glass\r\n1 tin can\r\n2 papier mâché\r\n\r\n",
        "2: papier mâché\n0: glass\n1: tin can\n",
        "1,glass\n2,tin can\n3,papier mâché\n",
        json.dumps(NAMES),
        json.dumps({"2": NAMES[2], "0": NAMES[0], "1": NAMES[1]}),
        json.dumps({NAMES[1]: 1, NAMES[0]: 0, NAMES[2]: 2}),
        json.dumps({"id2label": dict(enumerate(NAMES))}),
    ],
)
def test_class_names_are_read_as_people_write_them(tmp_path, text):
    (tmp_path / "names").write_bytes(text.encode())
    assert read_class_names(tmp_path / "names") == NAMES


@pytest.mark.parametrize("names", [("1 euro", "2 euro"), ("30 km/h", "50 km/h"), ("1", "0")])
def test_numbers_that_are_no_index_stay_in_the_name(tmp_path, names):
    (tmp_path / "names").write_text("\n".join(names))
    assert read_class_names(tmp_path / "names") == names


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "no names"), (b"caf\xe9", "UTF-8"), (b'{"1": "a"}', "from 0"), (b'["a"', "not a list")],
)
def test_a_bad_list_of_names_is_explained(tmp_path, content, cause):
    (tmp_path / "names").write_bytes(content)
    with pytest.raises(RobustLabError, match=cause):
        read_class_names(tmp_path / "names")


def test_a_bare_model_states_nothing(tmp_path):
    others = {"notes.txt": "a\nb\nc", "other_labels.txt": "a\nb\nc", "config.json": {"rate": 1}}
    assert metadata(tmp_path, others) == Metadata()


@pytest.mark.parametrize("name", ["labels.txt", "Classes.TXT", "net_labels.txt"])
def test_a_label_list_beside_the_model_names_its_classes(tmp_path, name):
    assert metadata(tmp_path, {name: "\n".join(NAMES)}).classes == Stated(NAMES, name)


def test_a_label_list_of_another_length_is_not_used(tmp_path):
    remark = "Ignored labels.txt: it names 2 classes, but the model has 3."
    assert metadata(tmp_path, {"labels.txt": "a\nb"}) == Metadata(remarks=(remark,))


def test_a_label_list_outside_the_folder_is_not_read(tmp_path):
    (tmp_path / "private").write_text("a\nb\nc")
    (folder := tmp_path / "model").mkdir()
    (folder / "labels.txt").symlink_to(tmp_path / "private")
    found = metadata(folder)
    assert found.classes is None
    assert "link out of" in found.remarks[0]


def test_sources_that_disagree_are_named_and_not_used(tmp_path):
    found = metadata(tmp_path, {"labels.txt": "a\nb\nc"}, names="{0: 'b', 1: 'a', 2: 'c'}")
    assert found.classes is None
    assert "the ONNX metadata and labels.txt" in found.remarks[0]


def test_ultralytics_conventions_need_its_task(tmp_path):
    names = str(dict(enumerate(NAMES)))
    fields = ("classes", "scaling", "resize", "crop_fraction", "size")
    found = metadata(tmp_path, names=names, task="classify", imgsz="[56, 56]")
    assert values(found, *fields) == (NAMES, ((0,), (1,)), "crop", 1, (56, 56))
    assert values(metadata(tmp_path, names=names), *fields) == (NAMES, None, None, None, None)


def test_the_standard_image_keys(tmp_path):
    keys = {"Image.BitmapPixelFormat": "Bgr8", "Image.NominalPixelRange": "Normalized_1_1"}
    assert values(metadata(tmp_path, **keys), "channels", "scaling") == ("bgr", ((0.5,), (0.5,)))


def test_uint8_input_takes_raw_pixels(tmp_path):
    cast = helper.make_node("Cast", ["x"], ["y"], to=1)
    path = save_graph(tmp_path / "m.onnx", [cast], {}, [1, 64], 64, np.uint8)
    assert check_model_file(path).metadata.scaling.value == ((0,), (1 / 255,))


@pytest.mark.parametrize(
    ("kind", "settings", "resizing"),
    [
        ("ViT", {"size": {"height": 56, "width": 56}}, ("stretch", None)),
        ("ViT", {"size": 56}, ("stretch", None)),
        ("ConvNext", {"size": {"shortest_edge": 56}, "crop_pct": 0.9}, ("crop", 0.9)),
        (
            "Bit",
            {"size": {"shortest_edge": 64}, "do_center_crop": True, "crop_size": 56},
            ("crop", 0.875),
        ),
        ("DeiT", {"size": 64, "do_center_crop": True, "crop_size": 56}, (None, None)),
    ],
)
def test_hugging_face_processors(tmp_path, kind, settings, resizing):
    processor = PROCESSOR | settings | {"image_processor_type": f"{kind}ImageProcessor"}
    config = {"id2label": dict(enumerate(NAMES))}
    found = metadata(tmp_path, {"preprocessor_config.json": processor, "config.json": config})
    assert values(found, "classes", "scaling", "interpolation") == (NAMES, IMAGENET, "bicubic")
    assert values(found, "resize", "crop_fraction") == resizing
    assert bool(found.remarks) == (found.resize is None)


@pytest.mark.parametrize(
    ("change", "labels"),
    [
        ({"size": 224}, 3),
        ({"image_processor_type": "EfficientNetImageProcessor"}, 3),
        ({"image_std": [0, 0, 0]}, 3),
        ({}, 5),
    ],
)
def test_a_processor_that_is_unknown_or_for_another_model_is_not_used(tmp_path, change, labels):
    processor = PROCESSOR | {"image_processor_type": "ViTImageProcessor", "size": 56} | change
    config = {"id2label": dict(enumerate("abcde"[:labels]))}
    found = metadata(tmp_path, {"preprocessor_config.json": processor, "config.json": config})
    assert values(found, "scaling", "resize") == (None, None)
    assert "Ignored preprocessor_config.json" in found.remarks[-1]


def test_placeholder_labels_are_no_names(tmp_path):
    config = {"id2label": {index: f"LABEL_{index}" for index in range(3)}}
    assert metadata(tmp_path, {"config.json": config}) == Metadata()


def test_timm_config(tmp_path):
    settings = {"input_size": [3, 56, 56], "mean": IMAGENET[0], "std": IMAGENET[1]}
    settings |= {"crop_pct": 0.95, "interpolation": "bicubic"}
    found = metadata(tmp_path, {"config.json": {"label_names": NAMES, "pretrained_cfg": settings}})
    fields = ("classes", "scaling", "resize", "crop_fraction", "interpolation")
    assert values(found, *fields) == (NAMES, IMAGENET, "crop", 0.95, "bicubic")
    for count in 3, 1000:
        found = metadata(
            tmp_path, {"config.json": {"num_classes": count, "pretrained_cfg": settings}}
        )
        assert values(found, "classes", "scaling") == (None, IMAGENET if count == 3 else None)
