"""The accuracy that a model's answers should have."""

from PySide6.QtWidgets import QDoubleSpinBox


class AccuracyBox(QDoubleSpinBox):
    def __init__(self) -> None:
        super().__init__(suffix="%", decimals=1, minimum=10, maximum=100, singleStep=0.5)
        self.setKeyboardTracking(False)
        self.setAccessibleName("Accuracy of the answers, in percent")

    @property
    def fraction(self) -> float:
        return self.value() / 100

    def set_fraction(self, fraction: float) -> None:
        self.setValue(100 * fraction)
