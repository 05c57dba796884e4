"""One model's prediction for the image that is being tried."""

from PySide6.QtGui import QResizeEvent

from robustlab.analysis import Results
from robustlab.analysis.single_image import ImagePrediction
from robustlab.report.charts.labelling import style_of
from robustlab.report.charts.previews import probability_bars

from ...charts.cards import ModelCard
from ...overrides import guarded
from ...theme import GAP
from ...widgets.layout import row
from ...widgets.pictures import Picture
from ...widgets.text import Label, elided, tooltip


@guarded
class PredictionCard(ModelCard):
    def __init__(self) -> None:
        super().__init__(None)
        self.setMinimumHeight(22 * GAP)
        self.prediction: ImagePrediction | None = None
        self.denoised = Picture(4 * GAP, "After denoising")
        self.denoised.setToolTip(tooltip("What this model sees, after its denoiser."))
        self.view.header.insertWidget(2, self.denoised)
        self.figure.setProperty("role", "title")
        self.detail.setProperty("role", "muted")
        self.figure.setMinimumHeight(self.denoised.height())
        self.problem = Label(role="muted", wrap=True)
        self.heat_map = Picture(15 * GAP, "Heat map for the predicted class")
        self.heat_map.setToolTip(tooltip("Where the evidence for this prediction lies."))
        self.body.removeWidget(self.view)
        self.body.addLayout(row(self.view, self.heat_map, grow=self.view), 1)
        self.body.addWidget(self.problem)

    @property
    def lacks_heat_map(self) -> bool:
        return bool(self.prediction and not self.prediction.problem) and self.heat_map.image is None

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        side = max(15 * GAP, min(self.height() - 4 * GAP, (self.width() - 14 * GAP) // 2))
        self.heat_map.setFixedSize(side, side)

    def show_prediction(
        self, results: Results, model: str, prediction: ImagePrediction | None
    ) -> None:
        self.prediction, style = prediction, style_of(results, model)
        probabilities = prediction.probabilities if prediction else None
        classes = (prediction.classes if prediction else ()) or results.classes
        bars = probability_bars(model, style, classes, probabilities)
        said = elided(prediction.label if prediction else "", self.font(), 11 * GAP)
        self.show_model(model, style, bars, said, prediction.confidence if prediction else "")
        self.denoised.show_image(prediction.denoised if prediction else None)
        self.denoised.setVisible(self.denoised.image is not None)
        self.heat_map.show_image(None)
        self.problem.setText(prediction.problem if prediction else "")
        self.problem.setVisible(bool(self.problem.text()))
