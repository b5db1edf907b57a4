"""What every command shares: `--version`, one-line errors, exit statuses and progress bars."""

import io
import logging
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import TYPE_CHECKING

import typer
from typer.core import TyperOption
from typer.main import get_command

from rtseg.errors import InputError, RunError
from rtseg_engines.errors import EngineError

if TYPE_CHECKING:
    from rich.progress import Progress

LOG_EVERY_S = 60


def run_command(command: Callable[..., None]) -> None:
    if "--version" in sys.argv[1:]:
        from importlib.metadata import version

        print(f"rtseg {version('rtseg')}")
        return
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(epilog="--version shows rtseg's version.")(command)
    _show_log()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file's name may lie outside its encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _refuse_swallowed_options(app)
        sys.exit(app(standalone_mode=False))
    except typer.TyperException as error:
        # A stray argument is quoted back, and a URL may hold a password.
        message = re.sub(r"[^\s(]*(://|@)[^\s)]*", "<a URL>", error.format_message())
        _fail(f"{message.rstrip('.')} (see --help)", 2)
    except (InputError, EngineError) as error:
        _fail(str(error), 2)
    except (RunError, OSError) as error:
        _fail(str(error), 1)


def _refuse_swallowed_options(app: typer.Typer) -> None:
    """Or in `--summary --blank-border`, the flag would become a file's name, and do nothing."""
    options = [each for each in get_command(app).params if isinstance(each, TyperOption)]
    need_values = {name for option in options if not option.is_flag for name in option.opts}
    for word, following in pairwise(sys.argv[1:]):
        if word in need_values and following.startswith("--"):
            raise InputError(f"{word} needs a value: give one before {following.split('=')[0]}.")


def _show_log() -> None:
    """Warnings, and that an engine is being built, which explains a slow first start."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("rtseg_engines").setLevel(logging.INFO)


def _fail(message: str, status: int) -> None:
    say(" ".join(message.splitlines()))
    sys.exit(status)


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def progress_bar() -> Progress:
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True, soft_wrap=True),
        refresh_per_second=4,
    )


def passing_progress_bar() -> Progress:
    """Shown on a terminal only, and then wiped, so that a log holds nothing but messages."""
    bar = progress_bar()
    bar.disable, bar.live.transient = not bar.console.is_terminal, True
    return bar


@contextmanager
def counting(what: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Gives a function to tell how many are done. A log gets the bar as a line now and then."""
    with progress_bar() as bar:
        task = bar.add_task(what, total=total, completed=done)
        logged_at = time.monotonic()

        def count(completed: int) -> None:
            nonlocal logged_at
            bar.update(task, completed=completed)
            if not bar.console.is_interactive and time.monotonic() - logged_at >= LOG_EVERY_S:
                bar.console.print(bar)
                logged_at = time.monotonic()

        yield count


def track[T](items: Iterable[T], what: str, total: int, done: int = 0) -> Iterator[T]:
    with counting(what, total, done) as count:
        for completed, item in enumerate(items, done + 1):
            yield item
            count(completed)
