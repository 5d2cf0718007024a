"""The theme, and building blocks that know nothing of the document."""
