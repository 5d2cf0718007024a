"""Packs flat outlines into a rectangle: a kit's pieces onto sheets, and parts onto a printer's screen."""
