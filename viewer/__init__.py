"""Pictures of a sliced part, drawn with pygfx and without Qt."""
