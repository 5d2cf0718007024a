"""Shapes on the integer grid, in the terms that the GPU and the CPU share."""
