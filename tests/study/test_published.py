import shutil

import pytest

from robustlab.analysis import Results
from robustlab.data import open_dataset
from robustlab.papers.published import published_for, replications
from robustlab.progress import Progress
from robustlab.study import load_study, run_study
from tests.analysis.made_runs import run_on
from tests.data.making import fill, opened
from tests.shapes import make_shapes

STUDY = load_study("noise-and-rotation")


def subsets(*paths):
    run = run_on(STUDY.changed(data={"paths": list(map(str, paths))}), opened(*paths))
    return {each.subset for each in published_for(run)}


def test_figures_follow_their_data_under_any_name(real_data, tmp_path):
    mnist = shutil.copytree(real_data / "mnist", tmp_path / "raw")
    assert subsets(mnist, real_data / "usps" / "zip.train.gz") == {"raw", "zip", "all"}


def test_no_figure_is_set_beside_other_data_even_if_it_bears_the_name(tmp_path):
    fill(folder := tmp_path / "mnist", "0", "1")
    assert not subsets(folder)


@pytest.mark.parametrize(("data", "compared"), [("digits-8x8", 1), ("shapes", 0)])
def test_only_a_run_on_the_published_data_is_compared_with_it(data, compared, tmp_path):
    study = load_study("pca-rescue")
    study = study.changed(models=[study.recipe("naive-bayes, noisy + pca")], repeats=1)
    dataset = make_shapes() if data == "shapes" else open_dataset(study.data, Progress())
    run = run_study(study, dataset, tmp_path, Progress())
    assert len(replications(Results(run))) == compared
