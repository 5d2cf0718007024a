"""All that a view can draw. `table.py` says which views draw each overlay, and in what order."""
