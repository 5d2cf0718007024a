"""The CPU engine: the cut, gap bridging, the union and nesting."""
