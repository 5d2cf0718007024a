import re

import pytest

from tests.app.readers.files import BOX_VOLUME, box, off, volume


@pytest.mark.parametrize("keyword", [b"OFF ", b"OFF", b"", b"# made up\nCOFF\n", b"STCNOFF # all\n"])
def test_headers_and_colours(read, keyword):
    header, counts, rows = off(*box()).split(b"\n", 2)
    model = read("a.off", keyword + counts + b"\n" + re.sub(rb"\n", b" 0.5 0.5 0.5 1\n", rows))
    assert (header, volume(model.solid), model.warnings) == (b"OFF", BOX_VOLUME, ())


def test_rows_past_the_counts_are_said(read):
    assert "before line 21" in read("a.off", off(*box()).replace(b"8 12", b"8 10")).warnings[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"OFF\n3 4000000000 0\n", "limit of 50,000,000"), (b"OFF BINARY\n\0\0", "Binary"), (b"4OFF\n", "4off")],
)
def test_refusals(refusal, content, cause):
    assert cause in refusal("a.off", content)
