import pytest
import trimesh

from tests.app.readers.files import BOX_VOLUME, binary_stl, box, text_stl, together, volume


def test_a_binary_header_may_start_with_solid(read):
    model = read("a.stl", binary_stl(*box(), header=b"solid part\nfacet normal"))
    assert (volume(model.solid), model.warnings) == (BOX_VOLUME, ())


@pytest.mark.parametrize("count", [0, 5, 11, 13, 36])
def test_a_wrong_count_is_corrected_aloud(read, count):
    model = read("a.stl", binary_stl(*box(corner=(1, 1, 1)), count=count, header=b"solid part"))
    assert len(model.solid.faces) == 12
    assert model.warnings == (f"The header counts {count} triangles, but the file holds 12. All were read.",)


@pytest.mark.parametrize("padding", [b"\n", bytes(100), b"\x1a" * 150, b"\xff" * 50, b"endsolid part " * 25])
def test_padding_is_not_taken_for_triangles(read, padding):
    model = read("a.stl", binary_stl(*box()) + padding)
    assert len(model.solid.faces) == 12
    assert model.warnings[0].startswith(f"Ignored {len(padding)} byte")


def test_a_cut_between_triangles_is_not_taken_for_a_wrong_count(refusal):
    assert "ends after 10 of its 12" in refusal("a.stl", binary_stl(*box())[:-100])


def test_a_cut_shows_even_without_a_count(refusal):
    assert "cut off" in refusal("a.stl", binary_stl(*box(), count=0)[:-70])


def test_a_download_that_ends_in_zeros_is_refused(refusal):
    assert "cut off" in refusal("a.stl", binary_stl(*box(corner=(5, 5, 5)))[:-100] + bytes(100))


def test_a_text_file_is_refused_wherever_its_facets_are_cut_off(refusal):
    content = text_stl(*box())
    last_facet = content.rindex(b"facet normal")
    for end in range(content.rindex(b"facet normal", 0, last_facet), content.rindex(b"vertex")):
        assert "cut off" in refusal("a.stl", content[:end])


def test_zeros_in_the_middle_are_said(read):
    content = binary_stl(*box(corner=(5, 5, 5)))
    model = read("a.stl", content[:184] + bytes(150) + content[334:])
    assert model.warnings == ("Ignored 3 triangles of only zeros. The file may be incomplete.",)


def test_a_blank_triangle_in_a_closed_surface_raises_no_doubt(read):
    model = read("a.stl", binary_stl(*together(box(0), box(corner=(5, 5, 5)))))
    assert model.solid.bounds[0].tolist() == [5, 5, 5]
    assert model.warnings == ("Ignored 12 triangles of only zeros.",)


def test_a_binary_file_that_was_treated_as_text_is_refused(refusal):
    ball = trimesh.creation.icosphere(3, radius=20)
    content = binary_stl(ball.vertices, ball.faces)
    assert "as text" in refusal("a.stl", content.replace(b"\n", b"\r\n"))
    assert "as text" in refusal("a.stl", content.decode(errors="replace").encode())


def test_a_header_that_claims_billions_is_refused(refusal):
    assert "limit of 50,000,000" in refusal("a.stl", binary_stl(*box(), count=4_000_000_000))


@pytest.mark.parametrize(
    "name", ["pièce", "vertex 1 2 3", "end facet", "", "part\0\0\0", "#1", "C:\\parts\\1\\"]
)
def test_a_name_is_not_data(read, name):
    content = text_stl(*box(), name).decode().encode("latin-1")
    assert volume(read("a.stl", content).solid) == BOX_VOLUME


def test_every_solid_is_read_and_a_missing_end_is_said(read):
    second = text_stl(*box(corner=(50, 0, 0))).rpartition(b"endsolid")[0]
    model = read("a.stl", text_stl(*box()) + second)
    assert volume(model.solid) == 2 * BOX_VOLUME
    assert "endsolid" in model.warnings[0]


@pytest.mark.parametrize(("old", "new"), [(b"\n", b" "), (b"end", b"end "), (b" normal 0 0 0", b"")])
def test_loose_layouts(read, old, new):
    model = read("a.stl", text_stl(*box()).replace(old, new))
    assert (volume(model.solid), model.warnings) == (BOX_VOLUME, ())


@pytest.mark.parametrize(
    ("old", "new"), [(b"vertex", b"vertx"), (b"10.5", b"1 010.5"), (b" 10.5", b""), (b"vertex ", b"vertex")]
)
def test_a_damaged_facet_is_refused(refusal, old, new):
    assert refusal("a.stl", text_stl(*box()).replace(old, new, 1)).startswith(("Line", "Facet"))
