"""What can be asked for, and which engine does each layer.

Whatever makes a region comes down to a set of outlines and a fill rule for the union.
"""
