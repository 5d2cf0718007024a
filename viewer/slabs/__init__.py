"""Draws rings as slabs, straight from their points. docs/design/methods.md explains the method."""
