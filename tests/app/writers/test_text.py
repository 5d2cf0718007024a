"""Python's own % operator is the reference."""

import numpy as np
import pytest

from app.writers import decimals, text
from app.writers.text import Rows, encoded


def expected(pieces):
    return "".join(
        one
        if isinstance(one, str)
        else one.separator.join(one.template % tuple(row) for row in one.table.tolist())
        for one in pieces
    ).encode()


def hard_numbers():
    random = np.random.default_rng(3)
    powers = 10.0 ** np.arange(-20, 21)
    short = random.integers(0, 10 ** random.integers(1, 16, 3000)) / 10.0 ** random.integers(0, 12, 3000)
    halves = (random.integers(0, 10**6, 1000) + 0.5) / 10.0 ** random.choice([0, 1, 4, 6, 9], 1000)
    numbers = np.concatenate(
        [[0, 5e-324, 1e308, 2.0**52, np.inf, np.nan], powers, powers * (1 - 4e-13), short, halves]
    )
    numbers = [numbers, np.nextafter(numbers, 0), np.nextafter(numbers, np.inf), random.lognormal(0, 8, 2000)]
    return np.concatenate([*numbers, *map(np.negative, numbers)])


@pytest.mark.parametrize(
    "conversion", ["%r", "%.0f", "%.1f", "%.4f", "%.6f", "%.16f", "%.20f", "%.3g", "%.12g"]
)
def test_floats_are_written_as_python_writes_them(conversion):
    rows = [Rows(f"µ({conversion})", hard_numbers()[:, None], ", ")]
    assert b"".join(encoded(rows)).split(b", ") == expected(rows).split(b", ")


@pytest.mark.parametrize("kind", [np.int32, np.uint32, np.int64])
def test_whole_numbers_are_written_as_python_writes_them(kind):
    random, limits = np.random.default_rng(4), np.iinfo(kind)
    table = random.integers(limits.min + 1, limits.max, (500, 3)) >> random.integers(0, limits.bits, (500, 3))
    table[:2] = [0, 9999, 10_000], [100_000_000, 100_000_001, limits.max]
    rows = [Rows("%d %d/%d\n", table.astype(kind))]
    assert b"".join(encoded(rows)) == expected(rows)


@pytest.mark.parametrize("conversion", ["%r", "%.4f", "%.12g"])
def test_no_grid_point_is_left_to_python(conversion):
    class Template(str):
        def __mod__(self, row):
            raise AssertionError(row)

    table = np.append(np.random.default_rng(5).integers(-(10**8), 10**8, 1000), [0, 1])[:, None] / 10_000
    lines = decimals.padded_lines(Template(conversion), table)
    assert [float(line.replace(b"\0", b"")) for line in lines] == table.ravel().tolist()


@pytest.mark.parametrize("batch", [1, 7, 1000])
def test_strings_and_tables_keep_their_order_in_batches_of_any_size(monkeypatch, batch):
    monkeypatch.setattr(text, "_ROWS_PER_BATCH", batch)
    random, pieces = np.random.default_rng(6), []
    for number, size in enumerate([0, *random.integers(0, 20, 40)]):
        table = random.normal(0, 100, (size, 2)).astype(np.float32 if number % 5 else float)
        pieces += [
            f"<{number}é>",
            Rows(["%.4f,%.4f", "[%r %.12g]"][number % 2], table, ["", " ", "; "][number % 3]),
        ]
    assert b"".join(encoded(pieces)) == expected(pieces)
