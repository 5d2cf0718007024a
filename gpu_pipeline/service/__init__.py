"""What a slicer keeps between calls: its device, its lock and its cache. Also assembles stacks."""
