"""Auditing a dataset: twins, suspect labels, odd images, shortcuts and the Map."""

from robustlab.analysis.audit.description import Description, describe
from robustlab.analysis.audit.features import download_needed, fetch_backbone
from robustlab.analysis.audit.findings import (
    Duplicates,
    Oddities,
    Suspects,
    audit_duplicates,
    audit_labels,
    audit_oddities,
    refuse_place_in_data,
)
from robustlab.analysis.audit.layout import Layout, lay_out

__all__ = [
    "Description",
    "Duplicates",
    "Layout",
    "Oddities",
    "Suspects",
    "audit_duplicates",
    "audit_labels",
    "audit_oddities",
    "describe",
    "download_needed",
    "fetch_backbone",
    "lay_out",
    "refuse_place_in_data",
]
