"""wgpu aborts the process when a driver loses a device. So the command runs in a child, which can be redone.

Every start waits for these modules, so they import nothing but a little of the standard library.
"""
