"""The tab that lists groups of mistakes with something in common."""

from robustlab.analysis import Results
from robustlab.analysis.groups.traits import Trait, traits_of
from robustlab.corruptions import Condition
from robustlab.progress import Progress
from robustlab.report.charts import Table
from robustlab.report.explaining.tables import group_table
from robustlab.study import Run

from ...state import AppState
from .pending import PendingChart


class Groups(PendingChart):
    def __init__(self, state: AppState) -> None:
        super().__init__(state.files)
        self._data = state.run_data
        self._traits: dict[Run, tuple[Trait, ...]] = {}
        """Of the latest run alone. Only the worker touches it."""

    def show_groups(self, results: Results, model: str, condition: Condition) -> None:
        if (dataset := self._data.dataset) is None:
            self.say("Groups are found in the test images, once those have loaded.")
            return

        def table(progress: Progress) -> Table:
            if (run := results.run) not in self._traits:
                self._traits = {run: traits_of(run, dataset, progress)}
            return group_table(results, self._traits[run], model, condition)

        self.make((results, model, condition), table, "Looking for groups…")
