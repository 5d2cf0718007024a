import pytest

from app.wording import named_layers


@pytest.mark.parametrize(
    ("indices", "wanted"),
    [
        ([0], "layer 1"),
        ([0, 1, 2, 8], "layers 1-3, 9"),
        ([0, 2, 4, 6, 8, 10, 11, 20], "layers 1, 3, 5, 7, 9 and 3 more"),
    ],
)
def test_layers_are_named_in_runs_from_one(indices, wanted):
    assert named_layers(indices) == wanted
