"""Whether something belongs to a known tool. Lengths are canvas pixels."""

import numpy as np

from rtseg.arrays import Floats
from rtseg.tools.chains import Chain, length_of
from rtseg.tools.plane import dot
from rtseg.tools.segments import Segment

REACH = 55.0  # how far beyond a tool's last seen segment a loose piece can still be its own
SHORT = 45.0  # a chain this short may be a jaw or a scrap, wherever it lies
STUB = 70.0  # a tool this short shows little more than its end
LONGEST_JAW = 90.0


def is_loose_part(chain: Chain, tool: Chain, touching: bool) -> bool:
    """For a chain that does not come in from the field's edge: only a long, stray one is a tool."""
    ends = chain[0].base, chain[-1].tip
    reached = sum(within_reach(tool, end) for end in ends)
    if touching:
        return length_of(chain) < SHORT or reached == 2 or any(_sprouts(tool, end) for end in ends)
    in_line = abs(dot(chain[0].axis, tool[0].axis)) > 0.85
    return reached == 2 or (reached == 1 and (in_line or length_of(chain) < STUB))


def is_entering_part(chain: Chain, tool: Chain, touching: bool) -> bool:
    """For a chain that does come in: it is a tool, unless it enters where `tool` does."""
    length, width = length_of(chain), max(segment.width for segment in chain)
    alongside, apart = on_shaft(tool, chain[0].base), abs(chain[0].base - tool[0].base)
    if not touching:
        return (alongside and within_reach(tool, chain[-1].tip)) or (apart < 35 and length < SHORT)
    # A bite out of a stub's base leaves two legs.
    is_leg = length < 60 and apart < (65 if abs(tool[-1].tip - tool[0].base) < STUB else 40)
    is_scrap = length < max(15, 0.4 * width) or width < 5
    return alongside or is_leg or is_scrap or _is_jaw(chain, tool, width)


def _is_jaw(chain: Chain, tool: Chain, width: float) -> bool:
    """A jaw may reach the field's edge, but it narrows towards it, and a shaft does not."""
    return (
        _sprouts(tool, chain[-1].tip)
        and chain[0].base_width < 0.85 * chain[0].tip_width
        and length_of(chain) < LONGEST_JAW
        and width < 0.8 * tool[0].width
        and dot(chain[0].axis, tool[0].axis) < -0.6
    )


def _sprouts(tool: Chain, place: complex) -> bool:
    """Whether `place` is where one of the tool's segments ends."""
    return any(abs(place - segment.tip) < 10 + 1.2 * segment.tip_width for segment in tool)


def on_shaft(tool: Chain, place: complex) -> bool:
    """Whether `place` lies within the tool's first segment, or behind it."""
    first = tool[0]
    seen = (place - first.base) / first.axis
    half_width = first.base_width / 2 + 4 + 0.25 * max(-seen.real, 0)
    return seen.real < first.length and abs(seen.imag) < half_width


def within_reach(tool: Chain, place: complex) -> bool:
    """Whether `place` lies along the tool, or in the fan that its jaws can sweep."""
    for segment in tool:
        seen = (place - segment.base) / segment.axis
        beyond = max(seen.real - segment.length, 0)
        half_width = segment.width / 2 + 4 + 0.7 * beyond
        # A short segment's axis is too uncertain to follow far.
        reach = (
            REACH + segment.tip_width if segment is tool[0] else min(REACH, 1.5 * segment.length)
        )
        if seen.real > 0 and beyond < reach and abs(seen.imag) < half_width:
            return True
    return on_shaft(tool, place)


def off_outline(chain: Chain, points: Floats) -> Floats:
    """How far each point is from being on the chain's outline."""
    return np.asarray(np.minimum.reduce([_off_sides(segment, points) for segment in chain]))


def _off_sides(segment: Segment, points: Floats) -> Floats:
    seen = (points - segment.base) * segment.axis.conjugate()
    along = np.minimum(np.maximum(seen.real, 0), segment.length)
    taper = (segment.tip_width - segment.base_width) / segment.length
    aside = np.abs(seen.imag) - (segment.base_width / 2 + taper / 2 * along)
    past = np.abs(seen.real - along)
    # Past an end, anything between the sides may be the tool's.
    return np.asarray(np.maximum(np.maximum(aside, -aside - past), 0) + 0.2 * past)
