"""What can be asked for, and which engine does each layer.

All but nesting come down to a set of outlines and a fill rule for the union.
"""
