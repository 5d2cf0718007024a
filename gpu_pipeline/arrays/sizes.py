"""Makes sizes that are nearly the same quite the same, so that what was made for one serves the other."""


def rounded_up(size: int, leading_bits: int) -> int:
    size = int(size)
    step = 1 << max(0, size.bit_length() - leading_bits)
    return size + -size % step
