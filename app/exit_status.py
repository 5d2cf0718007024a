"""What the process returns, other than 0."""

FAILED = 1
BAD_INPUT = 2
DIFFERENT = 3
INTERRUPTED = 130
