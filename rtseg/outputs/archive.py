"""A folder of videos: where each one's outputs go, and which of them are already done."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Literal

from rtseg import model_folder
from rtseg.errors import InputError
from rtseg.outputs.destinations import SUFFIXES, OutputOptions, check_suffix
from rtseg.video.folders import output_stems
from rtseg.video.source import Source


@dataclass(frozen=True)
class Job:
    """One video. A hidden note beside its outputs says how they were made and whether in full."""

    video: Path
    outputs: OutputOptions
    settings: Mapping[str, str]

    def is_done(self) -> bool:
        exist = all(path.exists() for path in self.outputs.paths().values())
        return not self.outputs.overwrite and exist and self._is_marked("done")

    def resumed_outputs(self) -> OutputOptions:
        """What an interrupted run of this same job left is replaced without asking."""
        return replace(self.outputs, overwrite=True) if self._is_marked("started") else self.outputs

    def mark(self, state: Literal["started", "done"]) -> None:
        for note in self._notes():
            note.write_text(self._note_text(state))

    def _is_marked(self, state: str) -> bool:
        notes, text = self._notes(), self._note_text(state)
        return bool(notes) and all(note.is_file() and note.read_text() == text for note in notes)

    def _notes(self) -> list[Path]:
        return list(map(_note_beside, self.outputs.paths().values()))

    def _note_text(self, state: str) -> str:
        status = self.video.stat()
        video = {"name": self.video.name, "bytes": status.st_size, "modified": int(status.st_mtime)}
        return json.dumps({"state": state, "video": video, "settings": dict(self.settings)})


def forget_done(output: Path) -> None:
    """Call it on replacing `output`, or an archive would take the new one for its own."""
    note = _note_beside(output)
    if note.is_file() and b'"state": "done"' in note.read_bytes():
        note.unlink()


def _note_beside(output: Path) -> Path:
    return output.parent / f".{output.name}.rtseg"


def plan(archive: Source, outputs: OutputOptions, settings: Mapping[str, object]) -> list[Job]:
    """`out/rows.csv` stands for `out/rows/VIDEO.csv`; a name with no suffix is the folder."""
    given = {
        each.name: path
        for each in fields(outputs)
        if isinstance(path := getattr(outputs, each.name), Path)
    }
    places = {kind: _folder_and_suffix(kind, path) for kind, path in given.items()}
    for kind, (folder, suffix) in places.items():
        if kind.startswith("record") and folder.resolve() == archive.files[0].parent.resolve():
            raise InputError(f"{folder} is the source: record into another folder.")
        check_suffix(kind, folder.parent / f"{folder.name}{suffix}")
    stems = output_stems(archive.files)
    noted = {name: _as_noted(value) for name, value in settings.items()}
    jobs = []
    for video in archive.files:
        paths = {kind: folder / (stems[video.name] + end) for kind, (folder, end) in places.items()}
        jobs.append(Job(video, replace(outputs, **paths), noted))  # type: ignore[arg-type]
    return jobs


def _as_noted(setting: object) -> str:
    """A model or a calibration counts by its contents, which may be replaced under one name."""
    if not isinstance(setting, Path):
        return str(setting)
    files = filter(Path.is_file, [setting, *(setting / name for name in model_folder.FILES)])
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()


def _folder_and_suffix(kind: str, path: Path) -> tuple[Path, str]:
    if kind == "masks":
        return path, ""
    if path.is_dir() or not path.suffix:
        return path, SUFFIXES.get(kind, (".json",))[0]
    return path.with_suffix(""), path.suffix
