"""The CPU's twins of the stages, and what only the CPU does: bridging gaps."""
