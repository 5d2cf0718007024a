"""Python's % operator for every row of a table, in array code.

Each line is laid out at full width, with its digits looked up four at a time. Where a number is shorter than
its column, it has NUL bytes, which the caller drops.
"""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Integers = NDArray[np.int64]
_Column = NDArray[np.uint8] | NDArray[np.uint32]
"""One or four characters of every line."""

_CONVERSION = re.compile(r"%(d|r|\.\d+f|\.[1-9]\d*g)")
_GROUP = 10_000
# A fraction is held as a whole number of this many digits.
_PLACES = 16
_POWERS = 10 ** np.arange(_PLACES + 1)
# Below this, %g and %r write an exponent.
_LEAST_EXPONENT = -4
# No two decimals of at most 15 digits are the same float. So one that gives the float back is its repr.
_REPR_DECIMALS, _REPR_LIMIT = 9, 1e6


def _groups(*, leading: bool, least: int) -> NDArray[np.uint32]:
    """0 to 9999 without their leading, or else trailing, zeros but with `least` digits; and then in full."""
    digits = np.arange(_GROUP)[:, None] // _POWERS[3::-1] % 10
    inward = slice(None, None, 1 if leading else -1)
    is_kept = (digits[:, inward].cumsum(axis=1) > 0) | (np.arange(4) >= 4 - least)
    full = digits + ord("0")
    return np.concatenate([full * is_kept[:, inward], full]).astype(np.uint8).view(np.uint32).ravel()


_LEADING, _TRAILING = ([_groups(leading=side, least=least) for least in (0, 1)] for side in (True, False))


def padded_lines(template: str, table: NDArray[Any]) -> NDArray[np.bytes_]:
    """`template % row` for each row, but for NUL bytes. It knows %d, %r, %.4f and %.12g, at any precision."""
    first, *parts = _CONVERSION.split(template)
    blank, columns, is_doubtful = first.encode(), {}, np.zeros(len(table), bool)
    for conversion, literal, values in zip(parts[::2], parts[1::2], table.T, strict=True):
        characters, is_sure = _converted(conversion, np.ascontiguousarray(values))
        is_doubtful |= ~is_sure
        for column in characters:
            columns[len(blank)] = column
            blank += bytes(column.itemsize)
        blank += literal.encode()
    others = np.array([(template % tuple(row)).encode() for row in table[is_doubtful].tolist()], np.bytes_)
    lines = np.full(len(table), blank, f"S{max(len(blank), others.itemsize)}")
    for start, column in columns.items():
        lines.getfield(column.dtype, start)[:] = column
    lines[is_doubtful] = others
    return lines


@np.errstate(over="ignore", invalid="ignore")
def _converted(conversion: str, values: NDArray[Any]) -> tuple[list[_Column], NDArray[np.bool_]]:
    """The numbers' characters, and for which of them those are surely Python's."""
    sizes, is_negative = np.abs(values), np.signbit(values) if values.dtype.kind == "f" else values < 0
    sign = [_where(is_negative, "-")] if is_negative.any() else []
    if conversion == "d":
        return [*sign, *_whole_digits(sizes.astype(np.int64))], np.ones(len(values), bool)

    kind, precision = conversion[-1], int(conversion[1:-1] or _REPR_DECIMALS)
    sizes, decimals = sizes.astype(np.float64, copy=False), np.asarray(precision)
    if kind == "g":
        decimals = (
            precision - _LEAST_EXPONENT - np.searchsorted(_POWERS * 10.0**_LEAST_EXPONENT, sizes, "right")
        )
    scale = _POWERS.take(decimals, mode="clip")
    scaled = sizes * scale
    rounded = np.rint(scaled)
    # Below 2⁵² every half is a float, so the product's own rounding may reach one but never passes it.
    is_sure = (scaled < 2.0**52) & (np.abs(scaled - rounded) < 0.5) & (decimals <= _PLACES)
    if kind != "f":
        is_sure &= (sizes >= 10.0**_LEAST_EXPONENT) | (sizes == 0)
    if kind == "g":
        is_sure &= (rounded < 10.0**precision) & (decimals >= 0)
    if kind == "r":
        is_sure &= (sizes < _REPR_LIMIT) & (rounded / scale == sizes)

    whole, fraction = _divided(np.where(is_sure, rounded, 0).astype(np.int64), scale)
    fraction *= _POWERS[_PLACES] // scale
    point = _where(fraction > 0 if kind == "g" else np.bool_(precision > 0), ".")
    digits = _fixed_digits(fraction, precision) if kind == "f" else _trimmed_digits(fraction, kind == "r")
    return [*sign, *_whole_digits(whole), point, *digits], is_sure


def _whole_digits(rest: _Integers) -> list[_Column]:
    columns: list[_Column] = []
    while rest.max(initial=0) >= _GROUP:
        rest, group = _divided(rest, _GROUP)
        columns.append(_LEADING[not columns].take(group + _GROUP * (rest > 0)))
    return [_LEADING[not columns].take(rest), *reversed(columns)]


def _fixed_digits(rest: _Integers, count: int) -> list[_Column]:
    columns: list[_Column] = []
    for done in range(0, min(count, _PLACES), 4):
        group, rest = _divided(rest, _POWERS[_PLACES - 4 - done])
        kept = np.frombuffer((b"\xff" * (count - done) + bytes(3))[:4], np.uint32)
        columns.append(_LEADING[0][_GROUP:].take(group) & kept)
    return columns


def _trimmed_digits(rest: _Integers, keeps_zero: bool) -> list[_Column]:
    columns: list[_Column] = []
    while not columns or rest.any():
        group, rest = _divided(rest, _POWERS[_PLACES - 4 - 4 * len(columns)])
        columns.append(_TRAILING[keeps_zero and not columns].take(group + _GROUP * (rest > 0)))
    return columns


def _divided(numbers: _Integers, divisor: Any) -> tuple[_Integers, _Integers]:
    """numpy's divmod is several times slower."""
    quotients = numbers // divisor
    return quotients, numbers - quotients * divisor


def _where(flags: NDArray[np.bool_] | np.bool_, character: str) -> NDArray[np.uint8]:
    return np.asarray(flags).view(np.uint8) * np.uint8(ord(character))
