import gc
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import pytest

from robustlab.models import quick_import


def test_an_extra_is_hidden_from_one_thread_and_only_for_a_while(monkeypatch, tmp_path):
    for name in ("first_extra", "second_extra"):
        (tmp_path / f"{name}.py").touch()
        monkeypatch.delitem(sys.modules, name, raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(quick_import, "_UNNEEDED", ("first_extra", "second_extra"))
    was_collecting = gc.isenabled()
    with quick_import.unneeded_extras_hidden(), ThreadPoolExecutor() as other:
        with pytest.raises(ImportError):
            import_module("first_extra")
        assert other.submit(import_module, "second_extra").result()
    assert import_module("first_extra")
    assert gc.isenabled() == was_collecting
