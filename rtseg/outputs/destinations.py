"""Where a run writes, and the checks that keep it from destroying anything."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path

from rtseg.errors import InputError
from rtseg.outputs.masks import earlier_masks
from rtseg.outputs.rows import ROW_SUFFIXES
from rtseg.video.source import Source
from rtseg.video.writer import CONTAINERS
from rtseg.writable import make_room_for

SUFFIXES = {
    "record": tuple(CONTAINERS),
    "record_clean": tuple(CONTAINERS),
    "results": ROW_SUFFIXES,
}


@dataclass(frozen=True)
class OutputOptions:
    record: Path | None = None
    record_clean: Path | None = None  # the picture with nothing drawn on it
    results: Path | None = None  # if not given, a recording's rows go beside it
    masks: Path | None = None
    summary: Path | None = None
    overwrite: bool = False
    blank_border: bool = False

    def __post_init__(self) -> None:
        for kind, path in self.paths().items():
            if re.match(r"[\w+]{2,}:/", path.as_posix()):  # not repeated: it may hold a password
                raise InputError(f"--{kind.replace('_', '-')} cannot write to a URL: name a file.")

    def paths(self) -> dict[str, Path]:
        """Each output, by the name of its option."""
        video = self.record or self.record_clean
        beside = video and video.parent / f"{video.stem}.results.jsonl"
        paths = {
            "record": self.record,
            "record_clean": self.record_clean,
            "results": self.results or beside,
            "masks": self.masks,
            "summary": self.summary,
        }
        return {kind: path for kind, path in paths.items() if path is not None}


# The names of the options that say where to write, and have no effect on what is written.
DESTINATION_OPTIONS = frozenset(each.name for each in fields(OutputOptions)) - {"blank_border"}


def prepare(options: OutputOptions, source: Source) -> None:
    """Refuse outputs that are unsafe or cannot be written, and make their folders."""
    paths = options.paths()
    resolved = [path.resolve() for path in paths.values()]
    source_ids = set(_identities(source.files))
    for kind, path in paths.items():
        check_suffix(kind, path)
        if resolved.count(path.resolve()) > 1:
            raise InputError(f"{path} is named for two outputs: give each its own name.")
        try:
            _check_not_in_the_way(kind, path.resolve(), source, source_ids, options.overwrite)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}. Check the path.") from None
    for path in paths.values():
        make_room_for(path)


def check_suffix(kind: str, path: Path) -> None:
    if kind in SUFFIXES and path.suffix.lower() not in SUFFIXES[kind]:
        raise InputError(f"Cannot write {path}: end its name in {' or '.join(SUFFIXES[kind])}.")


def _check_not_in_the_way(
    kind: str, path: Path, source: Source, source_ids: set[tuple[int, int]], overwrite: bool
) -> None:
    if not path.exists():
        return
    replaced = earlier_masks(path, source) if kind == "masks" else [path]
    is_source_folder = len(source.files) > 1 and path.samefile(source.files[0].parent)
    if is_source_folder or source_ids.intersection(_identities([path, *replaced])):
        raise InputError(f"{path} is the source: write somewhere else.")
    if path.is_dir() != (kind == "masks"):
        wanted = "folder" if kind == "masks" else "file"
        raise InputError(f"{path} is not a {wanted}: choose another name.")
    if replaced and not overwrite:
        raise InputError(f"{replaced[0]} exists: add --overwrite, or choose another name.")


def _identities(paths: Iterable[Path]) -> list[tuple[int, int]]:
    """What links to one file have in common."""
    statuses = [path.stat() for path in paths if path.exists()]
    return [(status.st_dev, status.st_ino) for status in statuses]
