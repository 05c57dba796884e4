"""Photos from the field, beside home photos that imitate them."""

from robustlab.analysis.diagnosis import Diagnosis
from robustlab.report.charts import Caption, ImageGrid, Tile
from robustlab.report.charts.labelling import sentences


def diagnosis_grid(diagnosis: Diagnosis) -> ImageGrid:
    examples, fits = diagnosis.examples, diagnosis.outcome == "fits"
    rows = {"Field": [each.field for each in examples]}
    if diagnosis.closest.steps:
        rows["Simulated" if fits else "Closest"] = [each.simulated for each in examples]
    rows["Home"] = [each.home for each in examples]
    simulated = f"Simulated photos are the home photos under {diagnosis.condition}" * fits
    return ImageGrid(
        title="Field photos beside simulated ones" if fits else "Field photos beside home photos",
        note=sentences(diagnosis.sentence, simulated, diagnosis.basis),
        tiles=tuple(Tile(image, (Caption(name),)) for name, row in rows.items() for image in row),
        columns=len(examples),
        caption_titles=("Kind",),
    )
