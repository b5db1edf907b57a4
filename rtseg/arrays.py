"""Names for the arrays that cross module boundaries."""

from typing import Any

from numpy.typing import NDArray

# The element types are left open because OpenCV's stubs do not keep them.
type Picture = NDArray[Any]  # uint8 RGB, (height, width, 3)
type Mask = NDArray[Any]  # bool, (height, width)
type Floats = NDArray[Any]
