"""Photos of parts on a bench, drawn here, and a poor camera that is Pillow's work."""

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter

CLASSES = ("hex nut", "plate", "washer")


def part(name, random, side=32):
    large = 4 * side
    bench = random.normal((170, 160, 140), 10) + random.normal(0, 14, (12, 12, 1))
    photo = Image.fromarray(bench.clip(0, 255).astype(np.uint8)).resize((large, large))
    x, y = large * random.uniform(0.46, 0.54, 2)
    radius, turn = large * random.uniform(0.33, 0.38), random.uniform(-8, 8)
    corners, hole = {"hex nut": (6, 0.35), "plate": (4, 0), "washer": (60, 0.6)}[name]
    draw, steel = ImageDraw.Draw(photo), tuple(random.normal((80, 86, 98), 5).astype(int))
    draw.regular_polygon((x, y, radius), corners, turn, fill=steel)
    if hole:
        draw.circle((x, y), hole * radius, fill=(175, 165, 145))
    return photo.resize((side, side), Image.Resampling.LANCZOS)


def at_night(photo, random):
    photo = ImageEnhance.Brightness(photo.filter(ImageFilter.GaussianBlur(0.8))).enhance(0.35)
    noisy = np.asarray(photo) + random.normal(0, 6, (photo.height, photo.width, 3))
    return Image.fromarray(noisy.clip(0, 255).round().astype(np.uint8))


def write_parts(folder, each, seed, *, names=None, camera=None, side=32):
    """`names` gives the folder for each class: "" for none, and a missing class is not drawn."""
    random = np.random.default_rng(seed)
    for name, place in (
        dict(zip(CLASSES, CLASSES, strict=True)) if names is None else names
    ).items():
        (folder / place).mkdir(parents=True, exist_ok=True)
        for _ in range(each):
            photo = part(name, random, side)
            photo = camera(photo, random) if camera else photo
            photo.save(folder / place / f"{random.integers(10**12)}.png")
    return folder


UNLABELLED = dict.fromkeys(CLASSES, "")
