"""Which project a window has open: opening it, saving it, and what is remembered beside it."""
