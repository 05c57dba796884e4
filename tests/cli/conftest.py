from types import SimpleNamespace

import pytest

from robustlab import cli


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
