import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_tensorflows_libraries_load_while_other_threads_run_and_import():
    code = """
import sys, threading
from robustlab.models.native_libraries import preload_tensorflow
(thread := threading.Thread(target=preload_tensorflow)).start()
while "libtensorflow_cc" not in open("/proc/self/maps").read():
    assert thread.is_alive()
assert thread.is_alive()
import _sqlite3
thread.join()
assert "tensorflow" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120)
