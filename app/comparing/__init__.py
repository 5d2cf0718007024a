"""What only one of two slices has: two revisions, two sets of settings, or the GPU and the CPU."""

from app.comparing.comparison import Comparison, compare

__all__ = ["Comparison", "compare"]
