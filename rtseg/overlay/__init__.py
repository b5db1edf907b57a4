"""Draws a result on its frame. The viewer and the recording share this code."""

from rtseg.overlay.draw import OverlayStyle, draw_overlay, tool_colour

__all__ = ["OverlayStyle", "draw_overlay", "tool_colour"]
