"""Turns fills, lines and triangles into pixels with pygfx."""
