import os
from pathlib import Path

import pytest

from rtseg_apps.memory import reuse_memory

reuse_memory()
os.environ["OMP_NUM_THREADS"] = "1"  # torch's threads spin, which crawls on a busy machine
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["QT_QPA_PLATFORM"] = "offscreen"

REAL_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session", autouse=True)
def _engine_cache(request):
    """Engines stay out of the user's cache, and are kept from run to run."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RTSEG_CACHE", str(request.config.cache.mkdir("engines")))
        yield


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA.is_dir():
        pytest.skip("the real endoscope data is not beside the checkout")
    return REAL_DATA


@pytest.fixture(scope="session")
def segmenter():
    import rtseg

    return rtseg.Segmenter(engine="cpu")
