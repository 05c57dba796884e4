import os

import pytest

from robustlab.data import DataRequest, limits, open_dataset
from robustlab.errors import Cancelled
from robustlab.progress import Progress
from tests.data.making import encoded, fill, noise, opened, put

SHAPE = (48, 48)


@pytest.fixture
def folder(tmp_path):
    put(tmp_path / "set" / "a" / "bad.png", b"")
    return fill(tmp_path / "set", "a", "b", shape=SHAPE)


def is_decoded(folder):
    stages = set()
    open_dataset(DataRequest(paths=(str(folder),)), Progress(lambda event: stages.add(event.stage)))
    return "Reading images" in stages


def cached_files(home):
    return [path for path in home.rglob("*") if path.is_file()]


def test_the_second_time_decodes_nothing_and_gives_the_same(folder):
    first = opened(folder)
    assert not is_decoded(folder)
    again = opened(folder)
    assert (again.fingerprint, again.skipped) == (first.fingerprint, first.skipped)
    assert again.spec == first.spec


def replace_keeping_size_and_time(file):
    before = file.stat()
    file.write_bytes(encoded(noise(1, SHAPE, 7)[0]))
    assert file.stat().st_size == before.st_size
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    "change",
    [
        lambda file: put(file.with_name("new.png"), encoded(noise(1, SHAPE, 7)[0])),
        lambda file: file.unlink(),
        lambda file: file.rename(file.parent.with_name("b") / "moved.png"),
        replace_keeping_size_and_time,
    ],
)
def test_changes_are_noticed(folder, change):
    before = opened(folder).fingerprint
    change(folder / "a" / "0.png")
    assert opened(folder).fingerprint != before


@pytest.mark.parametrize(
    "damage", [lambda data: data[:500], lambda data: data[:500] + bytes(9) + data[509:]]
)
def test_a_damaged_entry_is_made_again(folder, home, damage):
    before = opened(folder).fingerprint
    file = max(cached_files(home), key=lambda path: path.stat().st_size)
    file.write_bytes(damage(file.read_bytes()))
    assert opened(folder).fingerprint == before
    assert not is_decoded(folder)


def test_the_budget_drops_what_was_used_longest_ago(tmp_path, home, monkeypatch):
    monkeypatch.setattr(limits, "CACHE_BUDGET", 50_000)
    one, two, three = (fill(tmp_path / name, "a", "b", shape=SHAPE) for name in "123")
    opened(one), opened(two)
    for file in cached_files(home):
        os.utime(file, (0, 0))
    opened(one), opened(three)
    assert sum(path.stat().st_size for path in cached_files(home)) <= 50_000
    assert [is_decoded(folder) for folder in (one, three, two)] == [False, False, True]


def test_a_cache_that_cannot_be_written_only_costs_time(folder, home):
    put(home / "cache", "a file in the folder's place")
    assert len(opened(folder)) == 10


def test_a_cancelled_load_leaves_nothing(folder, home):
    progress = Progress(lambda event: event.stage == "Reading images" and progress.cancel())
    with pytest.raises(Cancelled):
        open_dataset(DataRequest(paths=(str(folder),)), progress)
    assert not cached_files(home)
