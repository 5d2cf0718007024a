"""The window's state, with no Qt in it. All of it belongs to one thread; workers post their results there."""
