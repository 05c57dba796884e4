"""Labelled images from wherever people keep them, at one size and split three ways."""

from robustlab.data.dataset import Dataset, Skipped, Split, stored_image
from robustlab.data.images.decoding import read_image
from robustlab.data.images.formats import IMAGE_SUFFIXES
from robustlab.data.images.matching import match_spec
from robustlab.data.images.spec import ImageSpec
from robustlab.data.named import NAMED_DATASETS, NamedDataset, absolute, needs_download
from robustlab.data.opening import open_dataset
from robustlab.data.readers.files.corrupted import CorruptedSet, corrupted_sets
from robustlab.data.readers.stored import NoClasses
from robustlab.data.request import DataRequest
from robustlab.data.saving import save_folders, save_npz
from robustlab.data.summary import Summary, summarise
from robustlab.data.unlabelled import describe_unlabelled, read_unlabelled

__all__ = [
    "IMAGE_SUFFIXES",
    "NAMED_DATASETS",
    "CorruptedSet",
    "DataRequest",
    "Dataset",
    "ImageSpec",
    "NamedDataset",
    "NoClasses",
    "Skipped",
    "Split",
    "Summary",
    "absolute",
    "corrupted_sets",
    "describe_unlabelled",
    "match_spec",
    "needs_download",
    "open_dataset",
    "read_image",
    "read_unlabelled",
    "save_folders",
    "save_npz",
    "stored_image",
    "summarise",
]
