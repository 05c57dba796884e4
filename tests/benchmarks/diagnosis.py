"""How often the diagnosis names damage that other code made, and how long it takes.

    python -m tests.benchmarks.diagnosis FOLDER

FOLDER holds signs/, office/, ants-bees/ and cifar10-test/, unpacked. Albumentations must be on the
path; it brings a second OpenCV, so keep it out of the project's environment.
The diagnosis was developed on other damages and other photos, and named 17 of these at its first
attempt. It has been improved since, partly from those misses, so later counts are not blind.
"""

import io
import math
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

from robustlab.analysis.diagnosis import diagnose_folder
from robustlab.data import DataRequest, open_dataset
from robustlab.progress import Progress

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
import albumentations as A

PHOTOS = {
    "signs": "signs/[5-9]/*",
    "shop": "office/amazon/[l-z]*/*",
    "cifar": "cifar10-test/*/*",
    "insects": "ants-bees/val/*/*.jpg",
}
# Only 153 insects were set aside, so their home photos are the dataset's training set.
INSECTS_AT_HOME = "ants-bees/train/*/*.jpg"

# Each corruption's family, and its level in the family's unit. Blurs go by their deviation in px.
FAMILIES = {
    "gaussian-blur": ("blur", 1),
    "defocus-blur": ("blur", 1 / 2),
    "motion-blur": ("motion", 0.56),
    "gaussian-noise": ("noise", 1),
    "shot-noise": ("noise", 0.75),
    "speckle-noise": ("noise", 140),
    "low-light": ("exposure", -1),
    "under-exposure": ("exposure", -1),
    "over-exposure": ("exposure", 1),
}
IN_PIXELS = ("blur", "motion", "noise")


def stops(gain):
    return 2.2 * math.log2(gain)


def pillow(change):
    return lambda photo: np.asarray(change(Image.fromarray(photo)))


def enhanced(kind, factor):
    return pillow(lambda image: kind(image).enhance(factor))


def album(kind, **settings):
    chain = A.Compose([kind(p=1, **settings)], seed=0)
    return lambda photo: chain(image=photo)["image"]


def pillow_jpeg(quality):
    def compress(image):
        image.save(file := io.BytesIO(), "JPEG", quality=quality)
        return Image.open(file)

    return pillow(compress), {"jpeg": quality}


def album_jpeg(quality):
    return album(A.ImageCompression, quality_range=(quality, quality)), {"jpeg": quality}


def album_noise(sigma):
    return album(A.GaussNoise, std_range=(sigma / 255,) * 2), {"noise": sigma}


def opencv_noise(sigma):
    def add(photo):
        noise = cv2.randn(np.empty(photo.shape, np.float32), (0,) * 3, (sigma,) * 3)
        return cv2.add(photo, noise, dtype=cv2.CV_8U)

    return add, {"noise": sigma}


def opencv_blur(sigma):
    return lambda photo: cv2.GaussianBlur(photo, (0, 0), sigma), {"blur": sigma}


def pillow_blur(sigma):
    return pillow(lambda image: image.filter(ImageFilter.GaussianBlur(sigma))), {"blur": sigma}


def opencv_gain(gain):
    return lambda photo: cv2.convertScaleAbs(photo, alpha=gain), {"exposure": stops(gain)}


def opencv_cast(red, green, blue, truth):
    return lambda photo: cv2.transform(photo, np.diag([red, green, blue])), truth


def pillow_contrast(factor):
    return enhanced(ImageEnhance.Contrast, factor), {"contrast": factor}


def opencv_vignette(corner):
    def darken(photo):
        rows, columns = (
            cv2.getGaussianKernel(side, side / 2 / math.sqrt(-math.log(corner)))
            for side in photo.shape[:2]
        )
        mask = rows @ columns.T
        return (photo * (mask / mask.max())[..., None]).astype(np.uint8)

    return darken, {"vignette": -stops(corner)}


def damages():
    defocus = album(A.Defocus, radius=(4, 4), alias_blur=(0.1, 0.1)), {"blur": 2}
    streak = album(A.MotionBlur, blur_limit=(11, 11), allow_shifted=False, direction_range=(0, 0))
    blocks = album(A.Downscale, scale_range=(0.25, 0.25)), {"pixelate": 0.25}
    specks = album(A.SaltAndPepper, amount=(0.05, 0.05)), {"impulse-noise": 0.05}
    box = pillow(lambda image: image.filter(ImageFilter.BoxBlur(2))), {"blur": math.sqrt(2)}
    dull = enhanced(ImageEnhance.Color, 0.3), {"saturate": 0.3}
    dim = enhanced(ImageEnhance.Brightness, 0.35), {"exposure": stops(0.35)}
    blue = opencv_cast(0.75, 0.95, 1.1, {"warm-cast": stops(0.75 / 1.1)})
    green = opencv_cast(0.85, 1.05, 0.85, {"green-cast": stops(1.05 / 0.85)})
    return [
        ("insects", [defocus]),
        ("signs", [(streak, {"motion": 11 / math.sqrt(12)})]),
        ("cifar", [album_noise(18)]),
        ("shop", [album_jpeg(12)]),
        ("insects", [blocks]),
        ("signs", [specks]),
        ("cifar", [opencv_gain(1.5)]),
        ("insects", [pillow_contrast(0.4)]),
        ("shop", [blue]),
        ("cifar", [opencv_vignette(0.35)]),
        ("signs", [opencv_blur(1.8), album_noise(14)]),
        ("insects", [dim, opencv_noise(7)]),
        ("shop", [box, album_jpeg(30)]),
        ("cifar", [opencv_gain(0.6), pillow_jpeg(45)]),
        ("signs", [green, pillow_blur(1)]),
        ("insects", [opencv_blur(1.2), opencv_gain(0.55), album_noise(10)]),
        ("shop", [dull, opencv_noise(25)]),
        ("signs", [opencv_vignette(0.5), opencv_noise(12), pillow_jpeg(55)]),
        ("cifar", [opencv_blur(1), pillow_contrast(0.6)]),
        ("insects", [defocus, blue, album_jpeg(25)]),
    ]


def diagnosed(root, name, seed, changes):
    """The diagnosis, the field photos' typical side, and seconds by the clock and of CPU."""
    random = np.random.default_rng(seed)
    files = list(random.permutation(sorted(root.glob(PHOTOS[name]))))
    field, home = files[:200], files[200:450]
    if name == "insects":
        home = list(random.permutation(sorted(root.glob(INSECTS_AT_HOME))))[:220]
    with TemporaryDirectory() as scratch:
        folder, sides = Path(scratch), []
        for number, file in enumerate(home):
            (place := folder / "home" / file.parent.name).mkdir(parents=True, exist_ok=True)
            (place / f"{number}{file.suffix}").write_bytes(file.read_bytes())
        (folder / "field").mkdir()
        for number, file in enumerate(field):
            photo = np.asarray(ImageOps.exif_transpose(Image.open(file)).convert("RGB"))
            for change in changes:
                photo = change(photo)
            sides.append(min(photo.shape[:2]))
            Image.fromarray(photo).save(folder / "field" / f"{number}.png", compress_level=0)
        started = np.array([time.perf_counter(), time.process_time()])
        dataset = open_dataset(DataRequest(paths=(str(folder / "home"),)), Progress())
        found, _ = diagnose_folder(dataset, folder / "field", Progress())
        return found, np.median(sides), [time.perf_counter(), time.process_time()] - started


def levels(diagnosis, side):
    """The middle of each range, by family, for photos as they are stored."""
    found = {}
    for step in diagnosis.condition.steps:
        family, factor = FAMILIES.get(step.name, (step.name, 1))
        if family in IN_PIXELS and diagnosis.reduced_to:
            factor *= side / diagnosis.reduced_to
        found[family] = factor * np.mean(step.span((side, side, 3)))
    return found


def main(root):
    cv2.setRNGSeed(0)
    named = exact = alarms = 0
    seconds = []
    for seed, (name, damage) in enumerate(damages()):
        truth = {family: level for _, each in damage for family, level in each.items()}
        found, side, spent = diagnosed(root, name, seed, [change for change, _ in damage])
        got = levels(found, side)
        right = all(abs(got.get(f, math.inf) - at) <= abs(at) / 3 for f, at in truth.items())
        named, exact = named + right, exact + (right and len(got) == len(truth))
        seconds.append(spent)
        wanted = " ".join(f"{family}={level:.2g}" for family, level in truth.items())
        print(
            f"{'right' if right else 'WRONG'} {name:7} {wanted} -> {found.outcome} "
            f"{found.closest}, {found.closest_explained:.0%}, {spent[1]:.1f} s of CPU",
            flush=True,
        )
    for seed in range(20):
        found, _, spent = diagnosed(root, name := list(PHOTOS)[seed % 4], 100 + seed, [])
        alarms += bool(found.condition.steps)
        print(
            f"untouched {name:7} -> {found.outcome} {found.closest}, {spent[1]:.1f} s", flush=True
        )
    print(f"Every family named, with levels within a third: {named} of 20")
    print(f"And no other step: {exact} of 20")
    print(f"Untouched sets that got a diagnosis: {alarms} of 20")
    for clock, each in zip(("by the clock", "of CPU"), np.transpose(seconds), strict=True):
        print(f"Seconds {clock}: median {np.median(each):.1f}, longest {each.max():.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
