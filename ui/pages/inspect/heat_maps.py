"""The tab that shows where a model looked, for the image that is being looked at closely."""

from pathlib import Path

from robustlab.analysis import Results
from robustlab.errors import RobustLabError
from robustlab.images import Photos
from robustlab.models.model import Model
from robustlab.progress import Progress
from robustlab.report.charts import ImageGrid, Selection
from robustlab.report.explaining.heat_maps import scored_image_grid, stored_model

from ...state import AppState
from .pending import PendingChart


class HeatMaps(PendingChart):
    def __init__(self, state: AppState) -> None:
        super().__init__(state.keras)
        self._state = state
        self._opened: dict[Path, Model] = {}
        """The latest model alone. Only the Keras worker touches it."""

    def show_image(self, results: Results, chosen: Selection) -> None:
        images = self._state.run_data.test_images
        if images is None:
            self.say("Heat maps are drawn over the test images, once those have loaded.")
            return
        if chosen.image is None:
            self.say("Choose an image on the right, to see which parts of it count.")
            return
        is_queued = any(job.title for job in self._state.keras.jobs)
        self.make(
            (results, chosen),
            lambda progress: self._grid(results, images, chosen, progress),
            "The heat maps follow when training has finished."
            if is_queued
            else "Drawing the heat maps…",
        )

    def _grid(
        self, results: Results, images: Photos, chosen: Selection, progress: Progress
    ) -> ImageGrid:
        name = chosen.model or ""
        if (folder := results.model(name).repeats[0].folder) not in self._opened:
            if not (model := stored_model(results, progress, name)):
                raise RobustLabError(
                    f"“{name}” is code, which the window never runs. For its heat maps, use "
                    "'robustlab explain' with --code."
                )
            self._opened = {folder: model}
        return scored_image_grid(results, images, self._opened[folder], chosen, progress)
