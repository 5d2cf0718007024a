"""What every part of the document stands on: events, notices and background work."""
