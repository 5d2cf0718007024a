import struct

import pytest

from tests.app.readers.files import (
    BOX_VOLUME,
    CUBE_FACES,
    CUBE_QUADS,
    binary_ply,
    box,
    spaced,
    text_ply,
    volume,
)

ENCODINGS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}


def ply(encoding, header, rows):
    """Each row is its struct format and its values."""
    order = ENCODINGS[encoding]
    body = [struct.pack(order + codes, *row) if order else f"{spaced(row)}\n".encode() for codes, row in rows]
    return f"ply\r\nformat {encoding} 1.0\r\n{header}end_header\r\n".encode() + b"".join(body)


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(
    "faces", [CUBE_QUADS, [*CUBE_FACES[:4], *CUBE_QUADS[2:]], [CUBE_QUADS[0], *CUBE_FACES[2:]]]
)
def test_other_properties_and_elements_are_passed_over(read, encoding, faces):
    header = (
        "element camera 1\nproperty float focus\n"
        "element vertex 8\nproperty uchar red\nproperty float32 z\nproperty double x\nproperty short y\n"
        f"element face {len(faces)}\nproperty uchar flags\nproperty list uchar float texcoord\n"
        "property list ushort uint vertex_index\nproperty int part\nelement edge 0\nproperty int vertex1\n"
    )
    rows = [("f", [35.0]), *(("Bfdh", [10, z, x, int(y)]) for x, y, z in box()[0])]
    rows += [(f"BB2fH{len(face)}Ii", [1, 2, 0.5, 0.5, len(face), *face, -1]) for face in faces]
    model = read("a.ply", ply(encoding, header, rows))
    assert (volume(model.solid), model.warnings) == (BOX_VOLUME, ())


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_triangle_strips(read, encoding):
    strips = [[1, 0, 5, 4, 7, 6, 3, 2, 1, 0, -1, 0, 2, 4, 6], [1, 5, 3, 7]]
    header = "element vertex 8\n" + "".join(f"property float {axis}\n" for axis in "xyz")
    header += "element tristrips 2\nproperty list int int vertex_indices\n"
    rows = [("3f", vertex) for vertex in box()[0]] + [(f"{len(s) + 1}i", [len(s), *s]) for s in strips]
    model = read("a.ply", ply(encoding, header, rows))
    assert (len(model.solid.faces), volume(model.solid), model.warnings) == (12, BOX_VOLUME, ())


@pytest.mark.parametrize("write", [text_ply, binary_ply])
def test_counts_that_do_not_fit(read, refusal, write):
    content = write(*box())
    assert "not read" in read("a.ply", content.replace(b"face 12", b"face 10")).warnings[0]
    assert "limit of 50,000,000" in refusal("a.ply", content.replace(b"face 12", b"face 4000000000"))
    assert "cut off" in refusal("a.ply", content.replace(b"face 12", b"face 40000000"))
    assert "property 'z'" in refusal("a.ply", content.replace(b"double z", b"double w"))


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_geometry_under_another_name_is_named(read, encoding):
    header = "element vertex 8\n" + "".join(f"property float {name}\n" for name in [*"xyz", "cloud index"])
    header += "".join(
        f"element {name}\nproperty list uchar int vertex_indices\n" for name in ("face 2", "quad 5")
    )
    rows = [("4f", [*vertex, 1]) for vertex in box()[0]]
    rows += [(f"B{len(face)}i", [len(face), *face]) for face in [*CUBE_FACES[:2], *CUBE_QUADS[1:]]]
    model = read("a.ply", ply(encoding, header, rows))
    assert model.warnings == ("Left out 'quad' elements, which cannot be sliced.",)


def test_a_comment_may_end_in_a_backslash(read):
    content = text_ply(*box()).replace(b"end_header", b"comment C:\\scan 1\\\nend_header")
    assert volume(read("a.ply", content).solid) == BOX_VOLUME
