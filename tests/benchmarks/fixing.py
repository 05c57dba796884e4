"""How much of what a poor camera costs is won back by a fix from unlabelled photos.

python tests/benchmarks/fixing.py SIGNS WORK [--camera dim] [--camera soft]

SIGNS holds class folders. Its photos are dealt out three ways: home, 200 unlabelled field photos
that shape the fix, and labelled field photos that only judge it. The cameras are Pillow's work,
not RobustLab's. WORK keeps the home run, so a second camera needs no new baseline.
"""

import argparse
import io
import shutil
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter

sys.path.insert(0, str(Path(__file__).parents[2]))

from robustlab import fixing
from robustlab.analysis import Results, verdict
from robustlab.progress import Progress
from robustlab.study import Study, open_data_for, open_run, run_study

# Brightness, contrast, blur radius, noise sigma and JPEG quality.
CAMERAS = {
    "dim": (0.45, 1, 1.5, 10, 70),
    "soft": (1, 0.5, 2.5, 0, 30),
    "grainy": (0.7, 1, 0, 30, 95),
}
UNLABELLED, LABELLED = 200, 400


def through(camera, path, random):
    brightness, contrast, blur, sigma, quality = CAMERAS[camera]
    photo = Image.open(path).convert("RGB").resize((100, 100))
    photo = photo.filter(ImageFilter.GaussianBlur(blur))
    photo = ImageEnhance.Contrast(ImageEnhance.Brightness(photo).enhance(brightness))
    pixels = np.asarray(photo.enhance(contrast)) + random.normal(0, sigma, (100, 100, 3))
    file = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).round().astype(np.uint8)).save(
        file, "JPEG", quality=quality
    )
    return file.getvalue()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("signs", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--camera", action="append", choices=CAMERAS)
    given = parser.parse_args()
    random, work, progress = np.random.default_rng(0), given.work.absolute(), Progress()
    files = random.permutation(sorted(given.signs.glob("*/*.[jJ][pP][gG]"))).tolist()
    for file in [] if (work / "home").exists() else files[UNLABELLED + LABELLED :]:
        write(work / "home" / file.parent.name / file.name, file.read_bytes())
    study = Study().changed(
        data={"paths": [str(work / "home")]},
        training={"network": "compact"},
        models=["clean"],
        tests=["clean"],
    )
    dataset = open_data_for(study, progress)
    run_study(study, dataset, work / "run", progress)
    for camera in given.camera or ["dim"]:
        place = work / camera
        shutil.rmtree(place, ignore_errors=True)
        shutil.copytree(work / "run", place / "run")
        for at, file in enumerate(files[: UNLABELLED + LABELLED]):
            folder = place / "site" if at < UNLABELLED else place / "judge" / file.parent.name
            write(folder / f"{at}.jpg", through(camera, file, random))
        started, request = time.process_time(), fixing.FixRequest(field=place / "site")
        run = fixing.fix_model(open_run(place / "run"), dataset, request, progress)
        seconds = time.process_time() - started
        judge = fixing.prepare_fields([place / "judge"], run.study, dataset, run, progress)
        (fix,) = verdict(Results(fixing.add_fields(run, dataset, judge, progress))).fixes
        field, home = fix.fields[0], fix.clean
        print(
            f"{camera}: {fix.record.basis}\n  field {field.before:.1%} -> {field.after:.1%} on "
            f"{field.images} photos, home {home.before:.1%} -> {home.after:.1%}; won back "
            f"{field.difference.gain / (home.before - field.before):.0%} in {seconds:.0f} s of CPU",
            flush=True,
        )


if __name__ == "__main__":
    main()
