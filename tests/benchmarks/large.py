"""Train on 100,000 photos of 224 px (15 GB of pixels), and watch the process's own memory.

python tests/benchmarks/large.py CIFAR_FOLDER SCRATCH [OPTIONS OF run]

The photos are CIFAR-10's, enlarged, and some of them upside down. Linux only.
"""

import re
import subprocess
import sys
import time
from itertools import chain, islice
from pathlib import Path

import cv2

COUNT, SIDE = 100_000, 224


def write_photos(source, folder):
    files = sorted(source.rglob("*.jpg"), key=lambda path: path.name)
    both = chain(((path, 1) for path in files), ((path, -1) for path in files))
    for number, (path, way) in enumerate(islice(both, COUNT)):
        (folder / path.parent.name).mkdir(parents=True, exist_ok=True)
        photo = cv2.resize(cv2.imread(str(path))[::way], (SIDE, SIDE))
        cv2.imwrite(str(folder / path.parent.name / f"{number}.jpg"), photo)


def main():
    source, scratch = map(Path, sys.argv[1:3])
    if not (scratch / "photos").exists():
        write_photos(source, scratch / "photos")
    command = [sys.executable, Path(__file__).parents[2] / "main.py", "run", "--effort", "quick"]
    process = subprocess.Popen([*command, "--data", scratch / "photos", *sys.argv[3:]])
    most = 0
    while process.poll() is None:
        status = Path(f"/proc/{process.pid}/status").read_text()
        most = max([most, *map(int, re.findall(r"RssAnon:\s*(\d+)", status))])
        time.sleep(0.05)
    print(f"Exit status {process.returncode}; at most {most * 1024 / 1e9:.2f} GB of its own memory")


if __name__ == "__main__":
    main()
