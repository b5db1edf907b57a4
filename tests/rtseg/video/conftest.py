from threading import Event

import pytest

from rtseg.video import relay


@pytest.fixture
def forty_frames_read(monkeypatch):
    """Set once a live source's own thread has read that many, and is done with them."""
    done, watched = Event(), relay.watched

    def counted(frames):
        for count, frame in enumerate(watched(frames), start=1):
            yield frame
            if count == 40:
                done.set()

    monkeypatch.setattr(relay, "watched", counted)
    return done
