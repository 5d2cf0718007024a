"""Reading the files, and changing the project in steps of undo."""
