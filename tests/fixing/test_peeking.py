"""Field images that shaped a model, by any way, are kept out of its score."""

from dataclasses import replace

import numpy as np
import pytest

from robustlab import fixing
from robustlab.analysis import Results, verdict
from robustlab.analysis.field import on_field
from robustlab.corruptions import CLEAN, Condition
from robustlab.images import image_keys
from robustlab.progress import Progress
from robustlab.study import open_run, recipe_against
from tests.audit.scenes import moved, scene
from tests.data.making import encoded, put
from tests.fixing.parts import CLASSES, at_night, write_parts

FIXED = "nearest-neighbours-fixed"


def test_frames_of_one_clip_stay_on_one_side(trained, tmp_path):
    (run, dataset), clips = trained, {}
    for clip, frame in np.ndindex(12, 4):
        image = moved(scene(clip, 32), frame / 2, 0)
        clips[image_keys(image[None]).item()] = clip
        put(tmp_path / CLASSES[clip % 3] / f"{clip * 4 + frame}.png", encoded(image))
    (new,) = fixing.prepare_fields([tmp_path], run.study, dataset, run, Progress())
    clip, diagnosed = np.array([clips[key] for key in new.field.keys.tolist()]), new.field.diagnosed
    assert set(clip[diagnosed]).isdisjoint(clip[~diagnosed])
    assert diagnosed.sum() == 24


@pytest.mark.parametrize("against", [False, True])
def test_a_diagnosis_that_reaches_a_fix_by_another_way_keeps_its_images_out(
    with_site, trained, against
):
    run = open_run(with_site)
    request = fixing.FixRequest(against=(run.fields[0].record.condition,) * against, among=())
    run = fixing.fix_model(run, trained[1], request, Progress())
    assert on_field(Results(run), "site").covered(FIXED, CLEAN).sum() == 45


def test_a_model_against_the_pasted_diagnosis_is_not_scored_on_its_images(diagnosed):
    recipe = recipe_against(Condition.parse(diagnosed.fields[0].record.condition.chain))
    recipe = recipe.model_copy(update={"name": "nearest-neighbours"})
    run = replace(diagnosed, models=(replace(diagnosed.models[0], recipe=recipe),))
    assert on_field(Results(run), "site").covered(recipe.name, CLEAN).sum() == 45


def test_a_fix_that_no_field_image_can_judge_does_not_hide_the_gap(plain, trained, tmp_path):
    names = {"plate": "plate", "washer": "washer"}
    few = write_parts(tmp_path / "few", 10, seed=2, names=names, camera=at_night)
    run = fixing.fix_model(open_run(plain), trained[1], fixing.FixRequest(field=few), Progress())
    found = verdict(Results(run))
    assert (found.recommended, found.fixes[0].fields) == (FIXED, ())
    assert "on few, “nearest-neighbours” scores" in found.headline
