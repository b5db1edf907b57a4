"""`rtseg-run`: the pipeline with no window."""

from rtseg_apps.command import run_command
from rtseg_apps.options import SharedOptions, with_shared_options


@with_shared_options
def run(options: SharedOptions) -> None:
    """Segment the surgical tools in a video, a folder or a live source, with no window."""
    from rtseg_apps.runner import Runner

    Runner(options).run()


def main() -> None:
    run_command(run)
