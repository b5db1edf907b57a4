"""Find out before long work, and not after it, that its result cannot be written."""

import os
from pathlib import Path
from tempfile import TemporaryFile

from rtseg.errors import InputError


def make_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}. Choose another.") from None


def make_room_for(path: Path) -> None:
    """What exists, such as a pipe, may be writable in a folder that is not."""
    if not path.exists():
        make_writable(path.parent)
    elif not os.access(path, os.W_OK):
        raise InputError(f"Cannot write {path}: no permission. Write somewhere else.")
