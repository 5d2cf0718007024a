"""Runs compute kernels on a WebGPU device. Knows nothing of slicing."""
