"""pygfx scenes of a mesh and its layers."""
