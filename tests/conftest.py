import gc
import os
from pathlib import Path
from tempfile import mkdtemp
from types import SimpleNamespace

import pytest
from hypothesis import settings

from robustlab import cli

os.environ["QT_QPA_PLATFORM"] = "offscreen"
# The tests share the cores out among processes, and tiny trainings gain nothing from threads.
for name in "TF_NUM_INTRAOP", "TF_NUM_INTEROP", "OPENBLAS_NUM", "OMP_NUM":
    os.environ.setdefault(f"{name}_THREADS", "1")
# As on the command line: each full collection walks all of TensorFlow's objects.
gc.set_threshold(50_000)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def session_home(tmp_path_factory):
    """Keeps fixtures of wide scope away from the real user folder too."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROBUSTLAB_HOME", str(folder := tmp_path_factory.mktemp("home")))
        yield folder


@pytest.fixture(autouse=True)
def home(request, session_home, tmp_path_factory, monkeypatch):
    """An empty user folder for each test. Those on real data share one, and so its cache."""
    if "real_data" in request.fixturenames:
        return session_home
    # pytest's own numbering would list thousands of folders for each new one.
    (homes := tmp_path_factory.getbasetemp() / "homes").mkdir(exist_ok=True)
    folder = Path(mkdtemp(dir=homes))
    monkeypatch.setenv("ROBUSTLAB_HOME", str(folder))
    return folder


@pytest.fixture(scope="session", autouse=True)
def offline():
    """A default study on photos would fetch a backbone, or find one that happens to be cached."""
    # Imported here, since NumPy must not load before its threads are set.
    from robustlab.models.pretrained import weights
    from robustlab.study import network_trial

    def refuse(name, progress):
        if weights.is_hub_name(name):
            raise weights.Offline(name)
        return weights.find_backbone(name, progress)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(network_trial, "find_backbone", refuse)
        yield


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("ROBUSTLAB_TEST_DATA")
    if not folder:
        pytest.skip("ROBUSTLAB_TEST_DATA does not name a folder of real datasets")
    return Path(folder).resolve()


@pytest.fixture(autouse=True)
def figures_left_blank(request, monkeypatch):
    """A run's own figures take longer than most tests' work. Their charts are still built."""

    def save_blank(chart, path, **_):
        path.parent.mkdir(exist_ok=True)
        path.touch()

    if not request.node.get_closest_marker("draws_figures"):
        monkeypatch.setattr("robustlab.report.outputs.save_chart", save_blank)


@pytest.fixture
def short_profile(monkeypatch):
    from robustlab.study.suites import SUITES, profile_tests

    names = ("clean", "impulse-noise", "translate", "contrast")
    tests = tuple(each for each in profile_tests() if str(each).startswith(names))
    monkeypatch.setitem(SUITES, "profile", lambda: tests)


@pytest.fixture
def robustlab(capsys):
    """Runs a command as the console script would, and checks its exit status."""

    def run(*arguments, status=0, open_window=None):
        with pytest.raises(SystemExit) as stop:
            cli.main(open_window, list(map(str, arguments)))
        out, err = capsys.readouterr()
        assert stop.value.code == status, err
        return SimpleNamespace(out=out, err=err)

    return run
