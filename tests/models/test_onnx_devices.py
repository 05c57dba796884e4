"""ONNX models on a GPU that is only claimed: its sessions really run on the CPU."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from robustlab.errors import RobustLabError
from robustlab.models.device import DEVICE_VARIABLE
from robustlab.models.files.formats.onnx_session import import_onnxruntime
from robustlab.models.files.vetting import check_model_file
from robustlab.models.memory import out_of_memory_explained
from robustlab.progress import Progress
from tests.models.outside_models import save_small_onnx

CPU, CUDA, AZURE = (f"{name}ExecutionProvider" for name in ("CPU", "CUDA", "Azure"))
BATCH = np.random.default_rng(0).random((12, 3, 12, 16), np.float32)
FULL = "Failed to allocate memory for requested buffer of size 1024"


@pytest.fixture
def gpu(monkeypatch):
    """`change(scores)` is what the GPU makes of the right scores."""
    onnxruntime = import_onnxruntime()
    real = onnxruntime.InferenceSession
    gpu = SimpleNamespace(asked=[], batches=[], loads=True, change=lambda scores: scores)

    class Claimed(real):
        def get_providers(self):
            return [CUDA] * gpu.loads + [CPU]

        def run(self, *arguments):
            scores = gpu.change(super().run(*arguments)[0])
            gpu.batches.append(len(scores))
            return [scores]

    def session(content, options, providers, **named):
        gpu.asked += providers
        return (real if providers == [CPU] else Claimed)(content, options, [CPU], **named)

    monkeypatch.setenv(DEVICE_VARIABLE, "auto")
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [AZURE, CUDA, CPU])
    monkeypatch.setattr(onnxruntime, "InferenceSession", session)
    gpu.right = lambda path: real(path, providers=[CPU]).run(None, {"x": BATCH})[0]
    return gpu


@pytest.fixture
def scored(gpu, tmp_path):
    """Checks the scores, from two threads, and gives the device and the notices."""

    def score():
        path, events = save_small_onnx(tmp_path / "m.onnx", shape=("N", 3, 12, 16)), []
        file, progress = check_model_file(path), Progress(events.append)
        run = file.start(progress)
        with out_of_memory_explained(progress):
            first = run(BATCH)
        with ThreadPoolExecutor(2) as threads:
            for scores in (first, *threads.map(run, [BATCH] * 4)):
                assert scores == pytest.approx(gpu.right(path), abs=1e-4)
        return file.device, [event.text for event in events]

    return score


def test_a_gpu_is_used_in_full_precision_and_no_remote_provider_is(gpu, scored):
    assert scored() == ("GPU (CUDA)", [])
    assert gpu.batches == [12] * 5
    ((name, options),) = [each for each in gpu.asked if each != CPU]
    assert (name, options["use_tf32"]) == (CUDA, "0")


def test_the_cpu_can_be_chosen(gpu, scored, monkeypatch):
    monkeypatch.setenv(DEVICE_VARIABLE, "cpu")
    assert (scored(), gpu.asked) == (("CPU", []), [CPU])


def raising(words, most=0):
    def change(scores):
        if len(scores) > most:
            raise RuntimeError(words)
        return scores

    return change


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"loads": False}, "cannot use the GPU (its driver or libraries did not load)"),
        ({"change": raising("CUDNN failure 3000")}, "cannot run this model (CUDNN failure 3000)"),
        ({"change": lambda scores: scores * 1.01}, "differ from the CPU's"),
        ({"change": lambda scores: scores * np.nan}, "differ from the CPU's"),
        ({"change": raising(FULL)}, "ran out of memory"),
    ],
)
def test_a_failing_gpu_hands_over_to_the_cpu(gpu, scored, fault, words):
    vars(gpu).update(fault)
    device, notices = scored()
    assert device == "CPU"
    assert notices[-1].endswith(f"{words}; scoring on the CPU instead.")


def test_a_small_gpu_gets_smaller_batches(gpu, scored):
    gpu.change = raising(FULL, most=7)
    assert scored() == ("GPU (CUDA)", ["The GPU ran out of memory; scoring in batches of 6."])


def test_a_batch_of_the_wrong_shape_is_no_reason_to_give_up_the_gpu(gpu, tmp_path):
    file = check_model_file(save_small_onnx(tmp_path / "m.onnx"))
    with pytest.raises(RobustLabError, match="cannot run here"), file.blamed():
        file.start(Progress())(BATCH[..., :5])
    assert file.device == "GPU (CUDA)"
