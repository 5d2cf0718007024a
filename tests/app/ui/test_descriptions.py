import pytest

from app.ui.descriptions import size_text


@pytest.mark.parametrize(
    ("sides", "text"),
    [
        ((300.15, 1200.25), "300.15 × 1200.25 mm"),
        ((30_000, 100, 99.999), "30000 × 100 × 100 mm"),
        ((25.4, 3.175, 0.0008), "25.4 × 3.175 × 0.0008 mm"),
    ],
)
def test_a_size_keeps_its_hundredths_however_large_it_is(sides, text):
    assert size_text(sides) == text
