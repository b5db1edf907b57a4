"""The threads and queues that join the stages."""

from rtseg.pipeline.pipeline import Pipeline, stream

__all__ = ["Pipeline", "stream"]
