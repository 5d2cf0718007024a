"""A kit in the pictures: its marks on a layer, its pieces pulled apart, and its sheets."""
