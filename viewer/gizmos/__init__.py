"""What the mouse can drag in the 3D view, and what each drag means."""
