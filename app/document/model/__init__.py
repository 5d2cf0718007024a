"""The project and its plate, and pure functions of them."""
