"""Reads Layerscope's own `.layerscope` files, and follows the model files that they name."""
