"""The cavity of a hollowed solid, from a field of distances on a coarse lattice. See docs/design/methods.md."""
