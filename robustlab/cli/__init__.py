"""The command line. Each command imports what it needs, so that `--help` answers at once."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from robustlab import __version__
from robustlab.cli import (
    attacked,
    audit,
    calibration,
    corrupt,
    diagnose,
    doctor,
    explain,
    export,
    extend,
    figures,
    fix,
    inspect,
    options,
    predict,
    report,
    run,
    search,
    test,
)
from robustlab.errors import Cancelled, RobustLabError

OpenWindow = Callable[[Path | None], int]
"""Shows the window on a path and returns its exit status. Passed in, as the core has no Qt."""

USER_ERROR = 2
INTERRUPTED = 130

app = typer.Typer(
    name="robustlab",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
    cpu: options.Cpu = False,
) -> None:
    """Find out what breaks your image classifier, how badly, and what fixes it.

    With no command, the window opens.
    """
    if version:
        typer.echo(f"RobustLab {__version__}")
        raise typer.Exit
    options.heed_cpu(cpu)
    if context.invoked_subcommand is None:
        raise typer.Exit(context.obj(None))


@app.command("open")
@options.with_cpu_option
def open_path(
    context: typer.Context,
    path: Annotated[Path, typer.Argument(help="Data, a study file or a run's folder.")],
) -> None:
    """Open the window on data, a study or a run."""
    from robustlab.data import NAMED_DATASETS
    from robustlab.study import presets

    if not path.exists() and str(path) not in (*NAMED_DATASETS, *presets()):
        raise RobustLabError(f"{path} does not exist.")
    raise typer.Exit(context.obj(path))


_WITHOUT_MODELS = (inspect.inspect, corrupt.corrupt, calibration.calibration)
for command in (
    test.test,
    run.run,
    extend.extend,
    fix.fix,
    search.search,
    inspect.inspect,
    audit.audit,
    diagnose.diagnose,
    corrupt.corrupt,
    predict.predict,
    calibration.calibration,
    explain.explain,
    attacked.attacked,
    report.report,
    figures.figures,
    export.export,
    doctor.doctor,
):
    # Left to itself, the list of commands cuts a long first sentence short.
    summary = (command.__doc__ or "").partition("\n")[0].partition(". ")[0].rstrip(".") + "."
    callback = command if command in _WITHOUT_MODELS else options.with_cpu_option(command)
    app.command(short_help=summary)(callback)


def main(open_window: OpenWindow, arguments: list[str] | None = None) -> None:
    """Run one command and exit. A user's mistake gives a message and no traceback."""
    # NumPy's idle threads otherwise spin on the cores that TensorFlow needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "8")
    # Python would spend a second on its way out, looking for garbage among TensorFlow's objects.
    atexit.register(gc.freeze)
    # Each full collection walks them all too, and tracing a network would set off several.
    gc.set_threshold(50_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # By lines, so that a closed pipe is met where typer handles it and not at exit.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    try:
        app(arguments, prog_name="robustlab", obj=open_window)
    except RobustLabError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(USER_ERROR)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        typer.echo(f"Error: {place}{error.strerror or error}.", err=True)
        sys.exit(USER_ERROR)
    except MemoryError:
        typer.echo("Error: Out of memory. Try a smaller --size, or --colour grey.", err=True)
        sys.exit(USER_ERROR)
    except Cancelled:
        sys.exit(INTERRUPTED)
