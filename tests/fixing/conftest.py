import shutil

import pytest

from robustlab import fixing
from robustlab.progress import Progress
from robustlab.study import Study, open_data_for, open_run, run_study
from tests.fixing.parts import at_night, write_parts


@pytest.fixture(scope="session")
def bench(tmp_path_factory):
    return write_parts(tmp_path_factory.mktemp("data") / "bench", 80, seed=0)


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    return write_parts(tmp_path_factory.mktemp("data") / "site", 30, seed=1, camera=at_night)


@pytest.fixture(scope="session")
def trained(bench, tmp_path_factory):
    """A run of one model that needs no TensorFlow, and its data."""
    study = Study().changed(
        data={"paths": [str(bench)]}, models=["nearest-neighbours"], tests=["clean", "fog@1"]
    )
    dataset = open_data_for(study, Progress())
    return run_study(study, dataset, tmp_path_factory.mktemp("run"), Progress()), dataset


@pytest.fixture(scope="session")
def diagnosed(trained, site, tmp_path_factory):
    run, dataset = trained
    run = open_run(shutil.copytree(run.folder, tmp_path_factory.mktemp("run") / "run"))
    fields = fixing.prepare_fields([site], run.study, dataset, run, Progress())
    return fixing.add_fields(run, dataset, fields, Progress())


@pytest.fixture
def plain(trained, tmp_path):
    return shutil.copytree(trained[0].folder, tmp_path / "run")


@pytest.fixture
def with_site(diagnosed, tmp_path):
    return shutil.copytree(diagnosed.folder, tmp_path / "run")


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    """Drawing them takes longer than all the rest."""
    monkeypatch.setattr("robustlab.report.outputs.key_charts", lambda *_: [])
