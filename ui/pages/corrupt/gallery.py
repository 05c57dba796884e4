"""One image under every corruption, and under one corruption's five severities."""

from PySide6.QtCore import Qt

from robustlab.corruptions import CORRUPTIONS, SEVERITIES, Condition, Corruption, Step
from robustlab.data import Dataset

from ...widgets.condition_grid import ConditionGrid
from ...worker import Worker


class Gallery(ConditionGrid):
    def __init__(self, previews: Worker) -> None:
        super().__init__("Gallery of corruptions", previews)
        self._titles = [corruption.title for corruption in CORRUPTIONS.values()]
        self.set_cells(56, self._titles)

    def show_all(self, dataset: Dataset, index: int, severity: int) -> None:
        conditions = [Condition((Step(name, severity=severity),)) for name in CORRUPTIONS]
        self.show_conditions(dataset, index, conditions, self._titles)

    def mark(self, step: Step | None) -> None:
        names = list(CORRUPTIONS)
        self.current = names.index(step.name) if step and step.name in names else None
        self.viewport().update()


class SeverityStrip(ConditionGrid):
    def __init__(self, previews: Worker) -> None:
        super().__init__("Severities", previews, "It is either applied or not.")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.set_cells(48)
        self.setFixedHeight(self.cell(0).height())

    def show_corruption(self, dataset: Dataset, index: int, corruption: Corruption) -> None:
        severities = SEVERITIES if corruption.graded else ()
        conditions = [Condition((Step(corruption.name, severity=each),)) for each in severities]
        shape = dataset.spec.corrupted_shape
        levels = [f"{corruption.level_at(each, shape):.3g}" for each in severities]
        self.show_conditions(dataset, index, conditions, levels)

    def mark(self, step: Step | None) -> None:
        self.set_current(step.severity - 1 if step and step.severity else None)
