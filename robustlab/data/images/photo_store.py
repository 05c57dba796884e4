"""Reduced photos in one file of the cache, each written when it is first asked for."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
import xxhash
from numpy.typing import NDArray

from robustlab import __version__
from robustlab.data import cache
from robustlab.data.images.sizing import reduced, reduced_sizes
from robustlab.images import Image, Keys
from robustlab.threads import CORES

_CHECKSUM = 8
_THREADS = min(8, CORES)


class PhotoStore:
    """A photo that is missing or damaged in the file is decoded again, so no fault is fatal."""

    def __init__(
        self,
        decode: Callable[[int], Image],
        keys: Keys,
        sizes: NDArray[np.int32],
        side: int,
        channels: int,
    ) -> None:
        self._decode, self._keys, self.side, self._channels = decode, keys, side, channels
        self._sizes = reduced_sizes(sizes, side)
        self._starts = np.cumsum([0, *(self._sizes.prod(axis=1) * channels + _CHECKSUM)])

    def read(self, places: list[int]) -> list[Image]:
        photos: dict[int, Image] = {}
        with suppress(OSError), self._path.open("rb", buffering=0) as file:
            for place in places:
                file.seek(self._starts[place])
                record = file.read(self._starts[place + 1] - self._starts[place])
                pixels = np.frombuffer(record, np.uint8)[_CHECKSUM:]
                if record[:_CHECKSUM] == xxhash.xxh3_64_digest(pixels.data):
                    photos[place] = pixels.reshape(*self._sizes[place], self._channels)
        if missing := [place for place in places if place not in photos]:
            with ThreadPoolExecutor(_THREADS) as pool:
                photos |= zip(missing, pool.map(self._fetch, missing), strict=True)
        return [photos[place] for place in places]

    def _fetch(self, place: int) -> Image:
        photo = np.ascontiguousarray(reduced(self._decode(place), self.side, self._channels))
        with suppress(OSError), self._path.open("r+b") as file:
            file.seek(self._starts[place])
            file.write(xxhash.xxh3_64_digest(photo.data) + photo.tobytes())
        return photo

    @cached_property
    def _path(self) -> Path:
        """Of a file that does not exist if the disk has no room for it."""
        content = xxhash.xxh3_128_hexdigest(self._keys.tobytes() + self._sizes.tobytes())
        entry, size = cache.entry_for(__version__, content, self._channels), int(self._starts[-1])
        cache.in_use.append(entry)
        if not cache.is_kept(entry) and cache.has_room(size):
            with (
                suppress(OSError),
                cache.filling(entry) as new,
                (new / "photos").open("wb") as file,
            ):
                file.truncate(size)
        return entry / "photos"
