"""Names for the arrays that cross module boundaries."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

# The element types are left open because OpenCV's stubs do not keep them.
Picture: TypeAlias = NDArray[Any]  # uint8 RGB, (height, width, 3)
Mask: TypeAlias = NDArray[Any]  # bool, (height, width)
Floats: TypeAlias = NDArray[Any]
