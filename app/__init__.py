"""The command line, readers, writers and window."""
