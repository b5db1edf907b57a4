"""What every command shares: `--version`, one-line errors, exit statuses and progress bars."""

import sys
from collections.abc import Callable
from importlib.metadata import version

import typer

from rtseg.errors import InputError, RunError


def run_command(command: Callable[..., None] | typer.Typer) -> None:
    if "--version" in sys.argv[1:]:
        print(f"rtseg {version('rtseg')}")
        return
    app = command
    if not isinstance(app, typer.Typer):
        app = typer.Typer(add_completion=False)
        app.command()(command)
    try:
        sys.exit(app(standalone_mode=False))
    except (InputError, RunError) as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
