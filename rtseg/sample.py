"""The bundled clip."""

from pathlib import Path


def sample_video() -> Path:
    """Eight seconds of two rendered tools. Its true masks and points are in `truth/` beside it."""
    package = Path(__file__).parent
    in_wheel = package / "sample_videos"
    return (in_wheel if in_wheel.is_dir() else package.parent / "sample_videos") / "clip.mp4"
