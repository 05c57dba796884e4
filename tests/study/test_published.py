import shutil

from robustlab.study import load_study
from robustlab.study.published import with_published_for
from tests.data.making import opened

STUDY = load_study("noise-and-rotation")


def subsets(*paths):
    return {each.subset for each in with_published_for(STUDY, opened(*paths)).published}


def test_figures_follow_their_data_under_any_name(real_data, tmp_path):
    mnist = shutil.copytree(real_data / "mnist", tmp_path / "raw")
    assert subsets(mnist, real_data / "usps" / "zip.train.gz") == {"raw", "zip", "all"}


def test_the_pooled_figures_are_not_set_beside_other_data():
    assert subsets("digits-8x8") == {"mnist", "usps"}
