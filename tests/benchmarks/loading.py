"""Loading folders of small images, against Keras's folder loader in the same run.

    python tests/benchmarks/loading.py DATA [--scratch FOLDER] [--repeats N]

DATA holds `mnist/` (IDX files) and `cifar10-jpeg.tar.xz`. Every measurement is a fresh process,
timed after its imports, with the files already in the system's cache. The best repeat counts.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path


def with_robustlab(folder, side, channels):
    import cv2  # noqa: F401  (imports are left out of the time on both sides)

    from robustlab.data import DataRequest, open_dataset
    from robustlab.progress import Progress

    return lambda: open_dataset(DataRequest(paths=(folder,)), Progress()).images.nbytes


def with_keras(folder, side, channels):
    import keras

    def load():
        pixels = 0
        for split in "train", "test":
            batches = keras.utils.image_dataset_from_directory(
                Path(folder, split),
                image_size=(side, side),
                color_mode="rgb" if channels == 3 else "grayscale",
                batch_size=256,
                shuffle=False,
                verbose=False,
            )
            pixels += sum(images.numpy().size for images, _ in batches)
        return pixels

    return load


def peak_megabytes():
    """Linux only. getrusage would count the parent's peak too."""
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1000


def measure_here(loader, folder, side, channels):
    load = {"robustlab": with_robustlab, "keras": with_keras}[loader](folder, side, channels)
    before, wall, cpu = peak_megabytes(), time.perf_counter(), time.process_time()
    pixels = load()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(json.dumps({"s": wall, "cpu": cpu, "pixels": pixels, "mb": peak_megabytes() - before}))


def measure(home, *arguments):
    command = [sys.executable, __file__, "--measure", json.dumps(arguments)]
    environment = os.environ | {"ROBUSTLAB_HOME": str(home)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def prepare(data, scratch):
    import PIL.Image

    from robustlab.data import DataRequest, Split, open_dataset
    from robustlab.progress import Progress

    cifar, mnist = scratch / "cifar10-jpeg", scratch / "mnist-png"
    if not cifar.exists():
        with tarfile.open(data / "cifar10-jpeg.tar.xz") as archive:
            archive.extractall(scratch, filter="data")
    if not mnist.exists():
        dataset = open_dataset(DataRequest(paths=(str(data / "mnist"),)), Progress())
        for index, image in enumerate(dataset.images):
            split = "test" if dataset.splits[index] == Split.TEST else "train"
            folder = mnist / split / dataset.classes[dataset.labels[index]]
            folder.mkdir(parents=True, exist_ok=True)
            PIL.Image.fromarray(image[..., 0]).save(folder / f"{index}.png")
    return (cifar, 32, 3), (mnist, 28, 1)


def tenth_of(folder):
    tenth = folder.with_name(f"{folder.name}-tenth")
    if not tenth.exists():
        for file in sorted(folder.glob("*/*/*"))[::10]:
            copy = tenth / file.relative_to(folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)
    return tenth


def compare(folder, side, channels, home, repeats):
    tenth = tenth_of(folder)
    rounds = []
    for _ in range(repeats):
        shutil.rmtree(home, ignore_errors=True)
        steps = (
            ("keras", folder),
            ("robustlab", folder),
            ("robustlab", folder),
            ("robustlab", tenth),
        )
        rounds.append([measure(home, who, str(what), side, channels) for who, what in steps])
    peer, first, cached, small = (
        min(results, key=lambda result: result["s"]) for results in zip(*rounds, strict=True)
    )
    assert peer["pixels"] == first["pixels"] == cached["pixels"]
    print(folder.name)
    for name, result in ("Keras", peer), ("first time", first), ("from the cache", cached):
        print(
            f"  {name:15}{result['s']:6.2f} s ({result['cpu']:.2f} s of CPU)"
            f"{peer['s'] / result['s']:6.1f}x"
        )
    print(f"  ten times the images take {first['s'] / small['s']:.1f} times as long")
    print(
        f"  peak memory grows by {first['mb']:.0f} MB for {first['pixels'] / 1e6:.0f} MB of pixels"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--scratch", type=Path, help="keeps the unpacked images between runs")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        for dataset in prepare(options.data, options.scratch or Path(temporary)):
            compare(*dataset, Path(temporary, "home"), options.repeats)


if __name__ == "__main__":
    measure_here(*json.loads(sys.argv[2])) if sys.argv[1:2] == ["--measure"] else main()
