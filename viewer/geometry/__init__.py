"""Cameras, paths, rays and the section's plane: arithmetic that needs no pygfx."""
