"""The middle of the window: the two pictures and the layer slider."""
