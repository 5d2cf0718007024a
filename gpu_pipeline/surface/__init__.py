"""How a mesh's faces hang together: its edges, holes and shells. None of it depends on a grid."""
