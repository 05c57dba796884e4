import re

import numpy as np
import pytest
from scipy.stats import fisher_exact

from robustlab.analysis.groups.search import find_groups
from robustlab.analysis.groups.traits import Trait, cuts
from tests.explaining import marked

COUNT = 1500
ROWS, LABELS = np.arange(COUNT), np.arange(COUNT) % 10
MEASURES = np.random.default_rng(0).normal(100, 30, (4, COUNT))
TRAITS = [trait for n, values in enumerate(MEASURES) for trait in cuts(f"m{n}", values)]


def mistakes(rates, seed):
    return np.random.default_rng(seed).random(COUNT) < rates


@pytest.mark.parametrize("seed", range(3))
def test_a_planted_group_comes_first_and_has_no_echo(seed):
    planted = (LABELS == 7) & (MEASURES[2] < 85)
    (group,) = find_groups(TRAITS, ROWS, LABELS, mistakes(0.03 + 0.5 * planted, seed)).found
    assert group.true_class == 7 and group.trait.rule.startswith("m2 ≤")
    assert planted[group.images].mean() > 0.7


def test_random_mistakes_seldom_give_a_group():
    found = [find_groups(TRAITS, ROWS, LABELS, mistakes(0.1, seed)).found for seed in range(100)]
    assert np.mean([bool(each) for each in found]) <= 0.05


def test_a_trait_of_a_hard_class_is_not_blamed():
    is_hard = LABELS == 3
    traits = [*cuts("brightness", MEASURES[0] - 60 * is_hard)]
    assert not find_groups(traits, ROWS, LABELS, mistakes(0.05 + 0.5 * is_hard, 0)).found


def test_the_p_value_is_fishers_times_the_groups_tried():
    members = MEASURES[0] < 80
    wrong = mistakes(0.1 + 0.5 * (members & (LABELS == 0)), 0)
    groups = find_groups([Trait(members, "low")], ROWS, LABELS, wrong)
    table = [[np.sum((LABELS == 0) & m & w) for w in (wrong, ~wrong)] for m in (members, ~members)]
    assert groups.tried == 11
    assert groups.found[0].p == pytest.approx(11 * fisher_exact(table, "greater").pvalue)


def test_the_command_finds_dark_photos_and_a_column_of_the_label_table(robustlab, tmp_path):
    images, labels = marked.marked_photos(240)
    numbers = np.arange(len(images))
    is_dark, is_old = (labels == 2) & (numbers < 75), numbers % 8 == 7
    images[is_old, *marked.MARK] = marked.COLOURS[(labels[is_old] + 1) % 3, None, None]
    images[is_dark, *marked.MARK] = marked.COLOURS[0]
    images[is_dark] -= np.minimum(images[is_dark], 70)
    data = marked.save_photos(tmp_path / "data", images, labels)
    lines = [
        f"{name}/{n}.png,{name},{'<old>' if old else 'new'},{n % 37}"
        for n, name, old in zip(numbers, np.take(marked.CLASSES, labels), is_old, strict=True)
    ]
    (data / "labels.csv").write_text("\n".join(["file,label,camera,age", *lines]))
    script = tmp_path / "mine.py"
    script.write_text(
        "from tests.explaining.marked import CLASSES, by_mark\n"
        "def predict(x): return [CLASSES[at] for at in by_mark(x).argmax(axis=1)]\n"
    )
    run, code = tmp_path / "run", f"{script}:predict"
    robustlab("test", code, "--data", data, "--test", "clean", "--out", run)
    said = robustlab("explain", run).out
    assert re.search(r"All +camera = <old> +30 +0.0", said) and "age ≥" not in said
    assert re.search(r"red +Dark \(brightness ≤", said)

    asking = ("explain", run, data / "green/1.png", "--out", tmp_path / "why.png")
    assert "--code" in robustlab(*asking, status=2).err
    said = robustlab(*asking, "--code", code, "--test", "attack=200").out
    assert "clean → green" in said and "attack=200 → green" not in said
    assert (tmp_path / "why.png").stat().st_size > 10_000
    assert (
        "no class called"
        in robustlab(*asking, "--force", "--code", code, "--label", "x", status=2).err
    )
