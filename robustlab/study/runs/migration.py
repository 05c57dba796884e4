"""Reading what earlier releases stored. Files change only when their run is written to."""

from typing import Any

Table = dict[str, Any]


def migrated(table: Table) -> Table:
    """A manifest or a search of any released format, in the current one."""
    return _from_format_1(table) if table["format"] == 1 else table


def _from_format_1(table: Table) -> Table:
    """It had one record for all kinds of model, and left the baseline to be guessed."""
    study = table["study"]
    study["data"]["revision"] = 1
    traits = ("augment", "denoiser", "average_turns", "network", "reads_angle")
    plain = [model for model in study["models"] if not any(map(model.get, traits))]
    study["baseline"] = (plain or study["models"])[0]["name"]
    for model in study["models"]:
        for ignored in ("classifier", "redraw", "clip", "white") if model.get("file") else ():
            model.pop(ignored, None)
    if dataset := table.get("dataset"):
        dataset["spec"] = dataset.pop("framing")
        dataset["sources"] = [{"name": name} for name in dataset.pop("source_names")]
    return table | {"format": 2}
