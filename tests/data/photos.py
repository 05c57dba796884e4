"""Drawings as a phone's camera would deliver them."""

import cv2
import numpy as np


def photograph(digit, rng, *, pen=False, hard=False):
    """A JPEG of `digit` (light on dark), dark on off-white paper and off centre, at 600x800.

    `pen` thins the strokes to a few pixels. `hard` adds poor light, a shadow, a table and specks.
    """
    side = int(rng.integers(140, 460))
    ink = cv2.resize(digit[..., 0], (side, side), interpolation=cv2.INTER_CUBIC) / np.float32(255)
    if pen:
        ink = _centre_line(ink, int(rng.integers(3, 7)))
    page = np.zeros((800, 600), np.float32)
    top, left = rng.integers(30, 770 - side), rng.integers(30, 570 - side)
    page[top : top + side, left : left + side] = ink
    rows, columns = np.mgrid[-1:1:800j, -1:1:600j].astype(np.float32)
    slopes = rng.uniform(-0.07, 0.07, 2).tolist()
    light = 0.93 + slopes[0] * rows + slopes[1] * columns
    if hard:
        shadow = (rows * rng.normal() + columns * rng.normal() > 0.2).astype(np.float32)
        light *= rng.uniform(0.6, 1) * (1 - 0.15 * (rows**2 + columns**2))
        light *= 1 - 0.35 * cv2.blur(shadow, (41, 41))
        light[-int(rng.integers(5, 25)) :] = 0.2
        for spot in rng.integers(0, 600, (4, 2)).tolist():
            cv2.circle(page, spot, 2, 1, -1)
    paper = rng.uniform(225, 250, 3).astype(np.float32)
    colour = rng.uniform(10, 90, 3).astype(np.float32)
    photo = (paper + page[..., None] * (colour - paper)) * light[..., None]
    photo += 4 * rng.standard_normal((800, 600, 1), np.float32)
    quality = cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 92))
    return cv2.imencode(".jpg", photo.clip(0, 255).astype(np.uint8), quality)[1].tobytes()


def _centre_line(ink, width):
    """Zhang and Suen's thinning at 84 pixels, drawn again with a pen of `width`."""
    line = np.pad(cv2.resize(ink, (84, 84), interpolation=cv2.INTER_AREA) > 0.4, 1).astype(int)
    around = (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1)
    for step in range(24):
        near = np.array([np.roll(line, shift, (0, 1)) for shift in around])
        count, rises = near.sum(0), (np.roll(near, -1, 0) > near).sum(0)
        north, east, south, west = np.roll(near[::2], 2 * (step % 2), 0)
        edge = (north * east * south == 0) & (east * south * west == 0)
        line[(count >= 2) & (count <= 6) & (rises == 1) & edge] = 0
    drawn = np.zeros(ink.shape, np.float32)
    for row, column in np.argwhere(line[1:-1, 1:-1]).tolist():
        for down, right in (0, 1), (1, -1), (1, 0), (1, 1):
            if line[1 + row + down, 1 + column + right]:
                ends = (np.array([[column, row], [column + right, row + down]]) + 0.5) / 84
                cv2.line(drawn, *(ends * len(ink)).astype(int).tolist(), 1, width)
    return drawn
