"""Studies, the runner that carries them out, and the runs that result."""

from robustlab.study.advice import open_data_for
from robustlab.study.completing import ModelFinished, ModelStarted
from robustlab.study.corrupted_copy import save_corrupted
from robustlab.study.definition import Study
from robustlab.study.making import open_model
from robustlab.study.recipes import built_in_recipes, find_recipe, recipe_against
from robustlab.study.runner import extend_run, run_study
from robustlab.study.runs.library import (
    ListedRun,
    example_folder,
    list_runs,
    new_run_folder,
    own_copy,
    relocate_data,
    rename_run,
)
from robustlab.study.runs.resuming import reopen_run, unfinished_folder
from robustlab.study.runs.run import Predictions, Run, TrainedModel
from robustlab.study.runs.run_folder import is_run, open_run, read_manifest
from robustlab.study.scoring.scoreboard import CleanScore, ScoresSaved
from robustlab.study.search import Search, Trial, open_search, run_search, search_folder
from robustlab.study.study_file import load_study, presets, save_study, study_toml, without_folders
from robustlab.study.suites import SUITES

__all__ = [
    "SUITES",
    "CleanScore",
    "ListedRun",
    "ModelFinished",
    "ModelStarted",
    "Predictions",
    "Run",
    "ScoresSaved",
    "Search",
    "Study",
    "TrainedModel",
    "Trial",
    "built_in_recipes",
    "example_folder",
    "extend_run",
    "find_recipe",
    "is_run",
    "list_runs",
    "load_study",
    "new_run_folder",
    "open_data_for",
    "open_model",
    "open_run",
    "open_search",
    "own_copy",
    "presets",
    "read_manifest",
    "recipe_against",
    "relocate_data",
    "rename_run",
    "reopen_run",
    "run_search",
    "run_study",
    "save_corrupted",
    "save_study",
    "search_folder",
    "study_toml",
    "unfinished_folder",
    "without_folders",
]
