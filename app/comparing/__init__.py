"""What only one of two slices has: two revisions, two sets of settings, or the GPU and the CPU."""

from app.comparing.comparison import Comparison, compare
from app.comparing.report import report_of

__all__ = ["Comparison", "compare", "report_of"]
