"""Draws rings as slabs, straight from their points.

Nothing is triangulated. The shaders draw each edge as a rectangle, and fill tops and undersides row by row.
The depth map is lit by its slope, averaged over about one layer so that thin layers make no moiré.
"""
