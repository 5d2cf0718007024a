"""A project, its parts and the options of every feature, as immutable values."""
