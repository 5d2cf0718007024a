"""Pictures of a sliced part. A view turns a `Scene` and a camera into pixels, on any one thread."""
