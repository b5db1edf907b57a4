from typing import get_args, get_type_hints

import pytest

from rtseg.segmentation.selectors import SelectorName
from rtseg.tools.finder import METHODS
from rtseg_apps.options import SharedOptions
from rtseg_engines.loading import NAMES


@pytest.mark.parametrize(
    ("option", "names"), [("engine", NAMES), ("selector", get_args(SelectorName)), ("vp", METHODS)]
)
def test_the_commands_offer_what_the_library_has(option, names):
    """They spell the names again, so that --help need not import it."""
    assert set(get_args(get_type_hints(SharedOptions)[option])) == set(names)
