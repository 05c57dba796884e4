"""`robustlab corrupt`."""

from pathlib import Path
from typing import Annotated

import typer

from robustlab.cli import options
from robustlab.cli.terminal import terminal_progress


def corrupt(
    path: Annotated[str, typer.Argument(help="A dataset's path or name.")],
    condition: Annotated[str, typer.Argument(help="Such as rotate=90+gaussian-noise=50.")],
    out: Annotated[
        Path, typer.Option(metavar="DIR|FILE.npz", help="A new folder, or an .npz file.")
    ],
    seed: Annotated[
        int, typer.Option(min=0, max=2**31 - 1, help="As in a run, but for photos over 256 px.")
    ] = 0,
    size: options.Size = None,
    colour: options.Colour = None,
    kind: options.Kind = None,
    force: options.Force = False,
) -> None:
    """Save a corrupted copy of a dataset."""
    from robustlab.corruptions import Condition
    from robustlab.data import open_dataset
    from robustlab.study import save_corrupted

    chain = Condition.parse(condition)
    if out.suffix.lower() == ".npz":
        options.refuse_overwrite(out, force)
    with terminal_progress() as progress:
        dataset = open_dataset(options.data_request([path], size, colour, kind=kind), progress)
        save_corrupted(dataset, chain, seed, out, progress)
    typer.echo(f"Saved {len(dataset):,} images under {chain} in {out}")
