"""A view turns a `Scene` and a camera into a `Picture`, on any one thread."""
