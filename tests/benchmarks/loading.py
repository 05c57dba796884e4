"""Loading folders of small images, against Keras's folder loader in the same run, and the
same 60,000 images as Parquet against their folders.

    python tests/benchmarks/loading.py DATA [--scratch FOLDER] [--repeats N] [--only parquet]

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
    import arro3.io  # noqa: F401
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


def as_parquet(folder):
    """The same files' bytes, laid out and compressed as Hugging Face publishes them."""
    from arro3.core import Array, DataType, Field, Table, struct_array
    from arro3.io import write_parquet

    target = folder.with_name(f"{folder.name}-parquet")
    target.mkdir(exist_ok=True)
    classes = sorted(path.name for path in (folder / "train").iterdir())
    features = {"label": {"names": classes, "_type": "ClassLabel"}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    fields = [Field("bytes", DataType.binary()), Field("path", DataType.string())]
    for split in "train", "test":
        files = sorted((folder / split).glob("*/*"))
        cells = [file.read_bytes() for file in files], [file.name for file in files]
        image = [Array(values, field.type) for values, field in zip(cells, fields, strict=True)]
        label = Array([classes.index(file.parent.name) for file in files], DataType.int64())
        columns = {"image": struct_array(image, fields=fields), "label": label}
        write_parquet(
            Table.from_pydict(columns, metadata=metadata),
            target / f"{split}-00000-of-00001.parquet",
            compression="snappy",
            max_row_group_size=100,
        )
    return target


def compare_parquet(folder, side, channels, home, repeats):
    paths = [str(path) for path in (folder, as_parquet(folder)) for _ in range(2)]
    rounds = []
    for _ in range(repeats):
        shutil.rmtree(home, ignore_errors=True)
        rounds.append([measure(home, "robustlab", path, side, channels) for path in paths])
    best = [min(results, key=lambda result: result["s"]) for results in zip(*rounds, strict=True)]
    assert len({result["pixels"] for result in best}) == 1
    print(f"{folder.name} as Parquet")
    names = "folders", "  from the cache", "Parquet", "  from the cache"
    for name, result in zip(names, best, strict=True):
        print(
            f"  {name:17}{result['s']:6.2f} s ({result['cpu']:.2f} s of CPU, {result['mb']:.0f} MB)"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--scratch", type=Path, help="keeps the unpacked images between runs")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", choices=["keras", "parquet"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        datasets = prepare(options.data, options.scratch or Path(temporary))
        for dataset in datasets if options.only != "parquet" else ():
            compare(*dataset, Path(temporary, "home"), options.repeats)
        if options.only != "keras":
            compare_parquet(*datasets[0], Path(temporary, "home"), options.repeats)


if __name__ == "__main__":
    measure_here(*json.loads(sys.argv[2])) if sys.argv[1:2] == ["--measure"] else main()
