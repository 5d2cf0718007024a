"""Takes layers through the stages: batches, rounds, and what stays on the device."""
