"""Draws rings as slabs, straight from their points. docs/3d-view.md explains the method."""
