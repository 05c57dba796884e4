"""The PCA denoiser: its threshold, its components and how much variance they hold."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from robustlab.analysis.wording import counted
from robustlab.data import Dataset
from robustlab.images import Image
from robustlab.models.networks.recipe import NetworkRecipe
from robustlab.models.pca import Pca
from robustlab.models.recipe import Denoiser
from robustlab.report.charts.previews import pca_variance_curve
from robustlab.study import find_recipe

from ...charts.view import ChartView
from ...overrides import guarded
from ...samples import MOST_VARIANCE, pca_sample, preview_pca
from ...theme import GAP
from ...widgets.controls import button, slider
from ...widgets.layout import column, row
from ...widgets.text import ElidedLabel, Label, tooltip
from ...widgets.thumbnails import Thumbnails
from ...worker import Worker


@guarded
class PcaPanel(QWidget):
    changed = Signal()
    recipe_chosen = Signal(object)

    def __init__(self, files: Worker) -> None:
        super().__init__()
        self._files = files
        self._whole: Pca | None = None
        self._sample = ""
        self.threshold = slider("Variance kept, in percent", 5, round(100 * MOST_VARIANCE))
        self.threshold.setValue(round(100 * Denoiser().variance))
        self.threshold.setToolTip(
            tooltip("Images are rebuilt from the fewest components that hold this much variance.")
        )
        self._percent = Label()
        self._percent.setMinimumWidth(self.fontMetrics().horizontalAdvance("00 %"))
        self.components = Thumbnails("Principal components", "Fitting PCA…")
        self.components.set_cells(46)
        self._caption = ElidedLabel(role="caption")
        self.use = button("Train with it", self._choose, role="flat")
        self.chart = ChartView()
        left = column(
            row(Label("Variance kept"), self.threshold, self._percent, grow=self.threshold),
            self.components,
            row(self._caption, self.use, grow=self._caption),
            grow=self.components,
        )
        self.setLayout(row(left, self.chart, gap=2 * GAP, grow=(1, 1)))
        self.threshold.valueChanged.connect(self._on_changed)

    @property
    def kept(self) -> Pca | None:
        return self._whole.keeping(self._fraction) if self._whole else None

    @property
    def _fraction(self) -> float:
        return self.threshold.value() / 100

    def fit(self, dataset: Dataset) -> None:
        self._sample = counted(len(pca_sample(dataset)), "training image")
        self._accept(None)
        self._files.submit(lambda _: preview_pca(dataset), self._accept, key=self)

    def showEvent(self, event: QShowEvent) -> None:
        self._draw()

    def _accept(self, pca: Pca | None) -> None:
        self._whole = pca
        self._on_changed()

    def _on_changed(self) -> None:
        self.changed.emit()
        if self.isVisible():
            self._draw()

    def _draw(self) -> None:
        self._percent.setText(f"{self.threshold.value()} %")
        whole, kept = self._whole, self.kept
        self.chart.setVisible(whole is not None)
        if whole is None or kept is None:
            self.components.clear()
            self._caption.clear()
            return
        self._caption.setText(f"{counted(len(kept), 'component')}, from {self._sample}")
        self.components.show_images(
            len(kept),
            lambda place: _as_picture(kept.components[place]),
            lambda place: f"{kept.variance[place]:.1%}",
            lambda place: (
                f"Component {place + 1} holds {kept.variance[place]:.2%} of the variance."
            ),
        )
        self.chart.set_chart(pca_variance_curve(whole.variance, len(kept)))

    def _choose(self) -> None:
        usual, denoiser = find_recipe("pca-denoised"), Denoiser(variance=self._fraction)
        own = NetworkRecipe(name=f"pca-{self.threshold.value()}", denoiser=denoiser)
        self.recipe_chosen.emit(usual if usual.denoiser == denoiser else own)


def _as_picture(component: NDArray[np.float32]) -> Image:
    """Mid-grey where the component is zero."""
    picture: Image = (128 + 127 * component / (np.abs(component).max() or 1)).astype(np.uint8)
    return picture
