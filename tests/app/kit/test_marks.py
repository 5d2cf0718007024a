"""Numbers and guides for glue."""

import numpy as np
import pytest
import shapely

from app.kit.marks import number_strokes
from tests.app.kit.built import flat_kit, kit_of, piled
from tests.shapes import circle, loft, rectangle, turned

SQUARE = rectangle(0, 0, 40, 40)


def lines(strokes):
    return shapely.MultiLineString(list(strokes))


def test_numbers_are_hidden_and_clear_of_holes_and_guides():
    kit = kit_of(loft(circle(30), circle(12, centre=(15, 0)), 0, 36), pins=4)
    for piece in kit.pieces:
        label, face = lines(piece.label), piece.cut
        assert face.contains(lines(piece.strokes)) and label.distance(face.boundary) > 0.3
        assert len(piece.label) == len(number_strokes(piece.number)) and not piece.label_beside
        for number in piece.above:
            above = kit.pieces[number - 1].shape
            assert above.contains(label) and label.distance(lines(piece.guide)) > 0.3
            assert above.boundary.buffer(0.02).contains(lines(piece.guide))
    assert not kit.pieces[-1].guide


def test_a_guide_is_clipped_to_the_piece_and_left_off_its_edge():
    pieces = kit_of(
        *piled([SQUARE], [SQUARE], [rectangle(20, 10, 60, 30)], [circle(5, centre=(30, 20))])
    ).pieces
    assert [round(lines(piece.guide).length) for piece in pieces] == [0, 60, 31, 0]
    assert len(pieces[1].guide) == 1


def test_a_number_shows_if_it_cannot_be_hidden_and_goes_beside_if_it_fits_nowhere():
    base, top = kit_of(*piled([SQUARE], [rectangle(19, 19, 21, 21)])).pieces
    assert base.label and lines(base.label).distance(top.shape) > 0.3
    assert not top.label and top.label_beside
    for piece in kit_of(*piled([SQUARE], [rectangle(19, 19, 21, 21)]), marks=False).pieces:
        assert not piece.strokes and not piece.label_beside


def test_a_number_turns_to_fit_a_strip():
    strips = [turned(rectangle(0, 9 * row, 30, 9 * row + 4.4), 45) for row in range(12)]
    for piece in flat_kit(*strips).pieces:
        assert piece.shape.contains(lines(piece.label))


def test_digits_are_upright_unmirrored_and_of_their_height():
    seven = np.vstack(number_strokes(7, 4))
    top, foot = seven[seven[:, 1] > 1.9], seven[seven[:, 1] < -1.9]
    assert np.ptp(seven[:, 1]) == pytest.approx(4) and np.ptp(top[:, 0]) > 2
    assert len(foot) == 1 and foot[0, 0] < 0


@pytest.mark.parametrize(("number", "other"), [(6, 9), (16, 91), (18, 81), (66, 99), (68, 89), (106, 901)])
def test_no_number_upside_down_is_another(number, other):
    turned_round = lines(-stroke for stroke in number_strokes(number, 5))
    for strokes in number_strokes(number, 5), number_strokes(other, 5):
        assert (
            np.ptp(strokes[-1][:, 1]) == 0 and strokes[-1][0, 1] < np.vstack(strokes[:-1])[:, 1].min() - 0.5
        )
    assert turned_round.hausdorff_distance(lines(number_strokes(other, 5))) > 0.9
