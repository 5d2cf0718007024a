"""The slice of the project, and what is found in it or written from it."""
