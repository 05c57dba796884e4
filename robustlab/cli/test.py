"""`robustlab test`."""

import json
import re
import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from robustlab.cli import options, study_options
from robustlab.cli.extend import Fields
from robustlab.cli.run import carry_out, whereabouts
from robustlab.cli.terminal import say
from robustlab.errors import RobustLabError

RULE_BROKEN = 1
_FUNCTION = re.compile(r".+\.py:\w+", re.IGNORECASE)


def test(
    models: Annotated[
        list[str],
        typer.Argument(
            metavar="MODEL...",
            help="A .keras, .h5, .onnx or .tflite file, or script.py:function. The first is the "
            "baseline.",
        ),
    ],
    data: Annotated[
        list[str], typer.Option(metavar="PATH", help="Labelled images, or a dataset's name.")
    ],
    fields: Fields = None,
    tests: study_options.Tests = None,
    benchmark: study_options.Benchmark = None,
    out: study_options.Out = None,
    scaling: study_options.Scaling = None,
    channels: study_options.Channels = None,
    resize: study_options.Resize = None,
    interpolation: study_options.Interpolation = None,
    classes: study_options.Classes = None,
    size: Annotated[
        str | None, typer.Option(metavar="N|WxH", help="For a model that takes any size.")
    ] = None,
    kind: options.Kind = None,
    groups: options.Groups = None,
    decisions: options.Decisions = None,
    require: Annotated[
        list[str] | None,
        typer.Option(
            metavar="RULE",
            help="'fog@3>=80', 'mean>=70' or no-worse. A broken rule exits with 1. Repeat it.",
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the verdict as JSON.")] = False,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the rules' results as JUnit XML.")
    ] = None,
    full: Annotated[
        bool, typer.Option("--full", help="Score every image, where the profile takes samples.")
    ] = False,
) -> None:
    """Test models that were trained elsewhere. [default tests: the profile, sampled]"""
    from robustlab.analysis import Results, verdict
    from robustlab.analysis.gate import Rule, junit_xml
    from robustlab.data import absolute
    from robustlab.files import write_text
    from robustlab.fixing import run_with_fields
    from robustlab.report import summary_table
    from robustlab.study import extend_run
    from robustlab.study.suites import expanded
    from robustlab.study.testing import recipes_for, study_of

    conditions = study_options.conditions(tests)
    rules = [Rule.parse(text, expanded(conditions)) for text in require or []]
    if len(models) == 1 and any(rule.least is None for rule in rules):
        raise RobustLabError("no-worse compares models with the first. Give at least two.")
    has_corruption = (
        benchmark
        or {*conditions} != {"clean"}
        or any(r.condition and r.condition.steps for r in rules)
    )
    if not has_corruption and any(rule.is_on_mean for rule in rules):
        raise RobustLabError("A rule on the mean needs a corrupted condition. Add one with --test.")
    if junit and not rules:
        raise RobustLabError("--junit reports on rules. Give at least one with --require.")
    given = study_options.for_each_model(scaling, channels, resize, interpolation, classes)
    each = study_options.model_options(len(models), given, size)
    request = options.data_request(data, None, None, kind=kind, groups=groups, decisions=decisions)
    request = absolute(request).model_copy(update={"train": False})
    dataset = study_options.open_data(request, out)
    # Whatever the user's code prints must not spoil the results on stdout.
    with redirect_stdout(sys.stderr):
        recipes = recipes_for(list(map(_loaded, models)), each, dataset)
        # Code cannot be taken up again, should its samples leave a rule undecided.
        has_code = not all(recipe.is_stored for recipe in recipes)
        full = full or (has_code and any(rule.is_on_mean for rule in rules))
        study = study_of(recipes, request, conditions, benchmark, full=full)
        study = study.extended(tests=[rule.condition for rule in rules if rule.condition])
        with study_options.run_folder(out, study, dataset) as folder:
            run = carry_out(partial(run_with_fields, study, dataset, folder, fields or []), dataset)
    if any(rule.is_in_doubt(Results(run)) for rule in rules):
        say("The samples are too near a rule's limit to decide it, so every image is scored.")
        run = carry_out(partial(extend_run, run, dataset, tests=run.sampled), dataset)
    results = Results(run)
    checks = [check for rule in rules for check in rule.checks(results)]
    if junit:
        write_text(junit, junit_xml(checks))
    typer.echo(json.dumps(verdict(results).as_json(), indent=2) if as_json else summary_table(run))
    (say if as_json else typer.echo)("\n".join([*map(str, checks), whereabouts(run)]))
    if not all(check.passed for check in checks):
        raise typer.Exit(RULE_BROKEN)


def _loaded(text: str) -> tuple[Any, str | None]:
    """A path, or what a script defines along with its name."""
    if text.lower().endswith(".py"):
        raise RobustLabError(f"Name the function too, as in {text}:predict.")
    if not _FUNCTION.fullmatch(text):
        return text, None
    from robustlab.models.files.functions import load_function

    return load_function(text), Path(text).name
