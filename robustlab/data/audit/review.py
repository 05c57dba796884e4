"""A review in progress: decisions that are saved as they are made, and can be undone."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from robustlab.data.audit.decisions import (
    image_ids,
    image_name,
    read_decisions,
    rows_of_ids,
    write_decisions,
)
from robustlab.data.dataset import Dataset
from robustlab.data.request import Action, DataRequest, Decision
from robustlab.errors import RobustLabError
from robustlab.files import file_name
from robustlab.folders import user_folder


class Review:
    """Starts from the request's decisions. It writes only to a file of its own, `path`."""

    def __init__(self, dataset: Dataset, request: DataRequest) -> None:
        self.dataset = dataset
        decisions = dict.fromkeys(request.decided, "")
        name = f"{file_name(dataset.name)} {datetime.now():%Y-%m-%d %H%M%S%f}.csv"
        self.path = _folder() / name
        if request.decisions:
            decisions = read_decisions(request.decisions, dataset)
            if Path(request.decisions).parent == _folder():
                self.path = Path(request.decisions)
        self._history: list[tuple[Mapping[Decision, str], Sequence[int]]] = []
        self._take(decisions)

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    def decide(self, rows: Sequence[int], action: Action, label: str = "") -> None:
        ids = image_ids(self.dataset, rows)
        replaced = {self.of[row].id for row in rows if row in self.of} | set(ids)
        decisions = {each: name for each, name in self.decisions.items() if each.id not in replaced}
        for row, identity in zip(rows, ids, strict=True):
            is_same = label == self.dataset.classes[self.dataset.labels[row]]
            made = Decision(id=identity, action=action, label=label)
            made = Decision(id=identity, action="keep") if is_same else made
            decisions[made] = image_name(self.dataset, row)
        self._change(decisions, rows)

    def add_earlier(self, path: Path) -> None:
        """The file's decisions about images that have none yet."""
        earlier = read_decisions(path, self.dataset)
        rows = rows_of_ids(self.dataset, (each.id for each in earlier))
        added = {
            each: name
            for each, name in earlier.items()
            if self.of.keys().isdisjoint(rows.get(each.id, ()))
        }
        self._change({**added, **self.decisions}, ())

    def undo(self) -> Sequence[int]:
        """Returns the rows that it was about."""
        write_decisions(self.path, self._history[-1][0])
        decisions, rows = self._history.pop()
        self._take(decisions)
        return rows

    def _change(self, decisions: Mapping[Decision, str], rows: Sequence[int]) -> None:
        write_decisions(self.path, decisions)
        self._history.append((self.decisions, rows))
        self._take(decisions)

    def _take(self, decisions: Mapping[Decision, str]) -> None:
        rows = rows_of_ids(self.dataset, (each.id for each in decisions))
        self.of = {row: each for each in decisions for row in rows.get(each.id, ())}
        """The decision about each row that has one."""
        names = {each: image_name(self.dataset, row) for row, each in self.of.items()}
        # Those whose images are missing stay, in case they come back.
        self.decisions = {each: names.get(each, name) for each, name in decisions.items()}


def earlier_review(dataset: Dataset) -> tuple[Path, int] | None:
    """The newest saved review that is mostly about these images, and its number of decisions."""
    with suppress(OSError):
        for path in sorted(_folder().glob("[!.]*.csv"), key=lambda each: -each.stat().st_mtime_ns):
            with suppress(RobustLabError):
                ids = [each.id for each in read_decisions(path, dataset)]
                if 2 * (found := len(rows_of_ids(dataset, ids))) > len(ids):
                    return path, found
    return None


def _folder() -> Path:
    return (user_folder() / "decisions").absolute()
