"""`rtseg-view`: the pipeline in a window."""

import os
import sys
from typing import Annotated

import typer

from rtseg.errors import InputError
from rtseg_apps.command import run_command
from rtseg_apps.options import SharedOptions, with_shared_options
from rtseg_apps.viewer import INSTALL_HINT

DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


@with_shared_options
def view(
    options: SharedOptions,
    *,
    context: typer.Context,
    quit_at_end: Annotated[
        bool, typer.Option("--quit-at-end", description="Close the window when the source ends.")
    ] = False,
) -> None:
    """Watch the surgical tools in a video or a live source being segmented. F1 lists the keys."""
    if sys.platform == "linux" and not any(map(os.environ.get, DISPLAY_VARIABLES)):
        raise InputError(
            "There is no display to open a window on: use rtseg-run, which takes the same options."
        )
    try:
        import PySide6.QtWidgets  # noqa: F401
    except ImportError as error:
        raise InputError(
            f"Qt does not load ({error}): install its libraries ({INSTALL_HINT}), or use rtseg-run."
        ) from None
    from rtseg_apps.viewer.app import run_viewer

    origins = {name: context.get_parameter_source(name) for name in context.params}
    typed = {name for name, origin in origins.items() if origin and origin.name == "COMMANDLINE"}
    run_viewer(options, quit_at_end, typed)


def main() -> None:
    run_command(view)
