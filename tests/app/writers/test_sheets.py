"""Sheets are read back by other libraries, and measured against the layers."""

import zipfile
from collections import defaultdict
from dataclasses import replace
from itertools import combinations, pairwise
from typing import NamedTuple

import ezdxf
import lxml.html
import numpy as np
import pytest
import shapely
import svgelements
from manifold3d import CrossSection, Manifold

from app.kit import KitOptions, make_kit, nest
from app.writers import ExportOptions, export, kits
from gpu_pipeline import CancelledError, CancelToken, InputError, Mesh
from tests.app.parts import prism, rectangle
from tests.app.writers.test_common_layer_interface import read as read_layer_interface

KIT = KitOptions(sheet=(150, 100), kerf=0.4, pins=3, margin=4, gap=3)
RED, BLUE = "#ff0000", "#0000ff"


class Line(NamedTuple):
    colour: str
    points: np.ndarray


def mesh_of(solid):
    mesh = solid.to_mesh64()
    return Mesh(np.array(mesh.vert_properties), np.array(mesh.tri_verts, np.int64))


@pytest.fixture(scope="module")
def tower(sliced):
    """No two layers are alike, and none is its own mirror image."""
    outline = [(-25, -15), (35, -15), (35, 12), (2, 12), (-4, 30), (-25, 24)]
    section = CrossSection([outline, rectangle(14, -6, 22, 0)[::-1]])
    return sliced(
        mesh_of(section.extrude(24, scale_top=(0.75, 0.7)).translate([200, -90, 0])), layer_height=3
    )


@pytest.fixture(scope="module")
def sheets(tower):
    return nest(make_kit(tower, KIT))


def read(path):
    """With y up, in millimetres."""
    if path.suffix == ".dxf":
        drawing = ezdxf.readfile(path)
        assert drawing.units == 4
        assert not drawing.audit().has_errors
        for line in drawing.modelspace():
            colour = f"#{line.dxf.true_color:06x}" if line.rgb else "#000000"
            assert line.dxf.color == {RED: 1, BLUE: 5, "#000000": 256}[colour]
            assert line.closed or colour == BLUE
            yield Line(colour, np.array(line.get_points("xy")))
        return
    page = svgelements.SVG.parse(path, ppi=25.4)
    for shape in page.select(lambda element: isinstance(element, svgelements.Shape)):
        assert shape.fill.value is None
        for part in shape.as_subpaths():
            assert isinstance(part[-1], svgelements.Close) or shape.stroke.hex == BLUE
            points = [one.end for one in part if not isinstance(one, svgelements.Close)]
            yield Line(shape.stroke.hex, np.array([(x, page.height - y) for x, y in points]))


def pieces_in(lines):
    rings = [shapely.Polygon(line.points) for line in lines if line.colour != BLUE]
    outlines = [one for one in rings if not any(other.contains_properly(one) for other in rings)]
    return [
        shapely.Polygon(one.exterior, [hole.exterior for hole in rings if one.contains_properly(hole)])
        for one in outlines
    ]


def put_back(cut, original):
    """By the turn and shift that match the outlines best. Complex numbers cannot mirror."""
    here, there = (shapely.get_coordinates(one.exterior) @ [1, 1j] for one in (cut, original))
    turn = np.vdot(here - here.mean(), there - there.mean())

    def move(points):
        moved = (points @ [1, 1j] - here.mean()) * turn / abs(turn) + there.mean()
        return np.c_[moved.real, moved.imag]

    return shapely.transform(cut, move)


def pins_of_true_piece(cut, layer):
    """Takes the kerf off, and compares what is left with the layer."""
    piece, true = cut.buffer(-KIT.kerf / 2, join_style="mitre"), shapely.geometry.shape(layer.polygons[0])
    pins = [shapely.Polygon(hole) for hole in piece.interiors if true.contains(hole)]
    assert shapely.union_all([piece, *(pin.buffer(0.01) for pin in pins)]).hausdorff_distance(true) < 0.01
    for pin in pins:
        assert 2 * shapely.minimum_bounding_radius(pin) == pytest.approx(KIT.pins, abs=0.01)
    return [pin.centroid for pin in pins]


def require_aligned(pins_by_layer):
    *pinned, lid = pins_by_layer
    assert not lid
    for lower, upper in pairwise(pinned):
        distances = np.array([one.distance(other) for one in lower for other in upper])
        assert np.count_nonzero(distances < 0.001) >= 2
        assert not ((distances >= 0.001) & (distances < KIT.pins)).any()


@pytest.mark.parametrize("extension", ["svg", "dxf"])
def test_sheets_read_back_and_go_together(tower, sheets, tmp_path, extension):
    result = export(tower, tmp_path / f"kit.{extension}", ExportOptions(kit=KIT))
    *files, page = result.files
    assert [file.name for file in files] == [f"sheet-01.{extension}", f"sheet-02.{extension}"]
    assert (result.path, page.name, result.warnings) == (tmp_path / "kit", "assembly.html", ())
    cuts = []
    for file in files:
        lines = list(read(file))
        on_sheet = pieces_in(lines)
        cuts += on_sheet
        assert shapely.box(4, 4, 146, 96).buffer(0.001).covers(shapely.MultiPolygon(on_sheet))
        assert min(one.distance(other) for one, other in combinations(on_sheet, 2)) > 3 - 0.001
        engraved = shapely.MultiLineString([line.points for line in lines if line.colour == BLUE])
        assert shapely.MultiPolygon(on_sheet).covers(engraved)
        assert all(one.intersects(engraved) for one in on_sheet)
        starts = {one.exterior.coords[0] for one in on_sheet}
        stages = [{BLUE: 0, RED: 1}[line.colour] + (tuple(line.points[0]) in starts) for line in lines]
        assert stages == sorted(stages)
        assert set(stages) == {0, 1, 2}
    cuts.sort(key=lambda cut: -cut.convex_hull.area)
    require_aligned(
        [
            pins_of_true_piece(put_back(cut, piece.cut), layer)
            for cut, piece, layer in zip(cuts, sheets.kit.pieces, tower, strict=True)
        ]
    )


def test_kerf_and_pins_need_no_sheet(tower, tmp_path):
    options = ExportOptions(kit=replace(KIT, sheet=None), per_layer=True)
    files = export(tower, tmp_path / "layers.dxf", options).files
    require_aligned(
        [pins_of_true_piece(*pieces_in(read(file)), layer) for file, layer in zip(files, tower, strict=True)]
    )
    tiled = export(tower, tmp_path / "tiled.svg", replace(options, per_layer=False, tile=1)).path
    page, pieces = svgelements.SVG.parse(tiled, ppi=25.4), pieces_in(read(tiled))
    assert len(pieces) == 8
    assert shapely.box(0, 0, page.width, page.height).covers(shapely.MultiPolygon(pieces))
    assert min(one.distance(other) for one, other in combinations(pieces, 2)) >= 1


def test_one_layer_is_cut_again_as_it_was_in_the_whole_kit(tower, sheets, tmp_path):
    file, _ = export(tower, tmp_path / "again.svg", ExportOptions(layers=range(4, 5)), kit=sheets).files
    (cut,), piece = pieces_in(read(file)), sheets.kit.pieces[4]
    assert piece.pins
    assert put_back(cut, piece.cut).hausdorff_distance(piece.cut) < 0.001


def test_what_is_made_already_is_used_only_if_it_is_what_was_asked_for(tower, sheets, tmp_path, monkeypatch):
    def first_sheet(name, options, kit):
        return export(tower, tmp_path / name, ExportOptions(kit=options), kit=kit).files[0].read_bytes()

    other = replace(KIT, kerf=0.1)
    assert first_sheet("a", other, sheets) == first_sheet("b", other, None) != first_sheet("c", KIT, sheets)
    monkeypatch.delattr(kits, "make_kit")
    assert first_sheet("d", replace(KIT, gap=1), sheets) != first_sheet("e", KIT, sheets.kit)
    monkeypatch.delattr(kits, "nest")
    assert first_sheet("f", KIT, sheets) == (tmp_path / "e/sheet-01.svg").read_bytes()


def test_the_page_tells_where_each_piece_is(tower, sheets, tmp_path):
    title = "R&amp;D's café"
    page = lxml.html.parse(export(tower, tmp_path / f"{title}.svg", kit=sheets).files[-1])
    assert page.findtext(".//h1") == page.findtext(".//title") == title
    assert not page.xpath("//@src | //@href")
    dowels, order = (
        [[cell.text for cell in row] for row in table.findall("tr")] for table in page.iter("table")
    )
    assert [row[0] for row in dowels] == [f"{dowel.length:g} mm" for dowel in sheets.kit.dowels] != []
    assert [row[0] for row in order] == list("12345678")
    assert order[-1][-1] == "None: a lid"
    listed = defaultdict(list)
    for number, sheet, *_ in order:
        listed[int(sheet) - 1].append(number)
    for index, picture in enumerate(page.iter("figure")):
        written = lxml.etree.parse(tmp_path / title / f"sheet-0{index + 1}.svg").xpath("//@data-piece")
        assert picture.xpath(".//text/text()") == listed.pop(index) == sorted(set(written))
    assert not listed


def test_a_zip_holds_the_sheets_and_the_page(tower, sheets, tmp_path):
    with zipfile.ZipFile(export(tower, tmp_path / "kit.zip", kit=sheets).path) as archive:
        assert archive.namelist() == ["sheet-01.svg", "sheet-02.svg", "assembly.html"]


def test_sheets_of_an_earlier_export_get_a_warning(tower, sheets, tmp_path):
    export(tower, tmp_path / "kit.svg", kit=sheets)
    result = export(tower, tmp_path / "kit.svg", ExportOptions(layers=range(1)), kit=sheets)
    assert result.warnings == (
        f"{tmp_path / 'kit'} also holds 1 file from an earlier export, left in place: sheet-02.svg.",
    )


def test_leftovers_of_every_format_are_named_and_other_files_are_not(tower, sheets, tmp_path):
    (folder := tmp_path / "kit").mkdir()
    others = (
        "layer-0003.png",
        "sheet-01.svg",
        "sheet-001.dxf",
        "sheet-07.dxf",
        "sheet-01.txt",
        "my-sheet-01.svg",
    )
    for name in others:
        (folder / name).write_text(name)
    (warning,) = export(tower, tmp_path / "kit.dxf", kit=sheets).warnings
    assert warning.endswith(": layer-0003.png, sheet-07.dxf, sheet-001.dxf and sheet-01.svg.")
    assert [(folder / name).read_text() for name in others] == list(others)


@pytest.mark.parametrize("share", [0.1, 0.5, 0.92, 1])
def test_a_cancelled_kit_leaves_nothing(tower, tmp_path, share):
    cancel = CancelToken()
    with pytest.raises(CancelledError):
        export(
            tower,
            tmp_path / "kit.svg",
            ExportOptions(kit=KIT, layers=range(1)),
            progress=lambda done: done >= share and cancel.cancel(),
            cancel=cancel,
        )
    assert not list(tmp_path.iterdir())


def test_the_scale_that_is_named_works_though_it_cuts_the_model_elsewhere(sliced, tmp_path):
    """At full size no layer meets this double cone's widest part. At the first guess, one nearly does."""
    cone = Manifold.cylinder(6, 60, 0, 16)
    model, options = mesh_of(cone + cone.mirror([0, 0, 1])), ExportOptions(kit=KitOptions(sheet=(70, 70)))
    stack = sliced(model, layer_height=3)
    with pytest.raises(InputError, match=r"Pieces 2-3 fit no sheet of 70 × 70 mm.* in layer 2 is") as refusal:
        export(stack, tmp_path / "kit.svg", options, model=model)
    with pytest.raises(InputError, match=r"would fit at 67\.9% of its size"):
        export(stack, tmp_path / "kit.svg", options)
    with pytest.raises(InputError, match="fits no sheet"):
        export(sliced(model, layer_height=3, scale=0.679), tmp_path / "kit.svg", options)
    assert not list(tmp_path.iterdir())
    scale = float(str(refusal.value).split()[-1].rstrip("."))
    assert scale > 0.5
    assert export(sliced(model, layer_height=3, scale=scale), tmp_path / "kit.svg", options).files


def test_a_kit_of_no_pieces_is_refused(sliced, tmp_path):
    options = ExportOptions(kit=replace(KIT, leave_out_small=True))
    with pytest.raises(InputError, match="nothing to cut"):
        export(sliced(prism(rectangle(0, 0, 1, 1), 0, 2)), tmp_path / "kit.svg", options)


@pytest.mark.parametrize("key", ["cli", "cli-binary"])
@pytest.mark.parametrize("first", [0, 1])
def test_a_base_layer_gives_the_first_layer_its_thickness(sliced, tmp_path, key, first):
    stack = sliced(prism(rectangle(0, 0, 1, 1), 0, 2.5), first_layer_height=0.5)
    options = ExportOptions(format=key, layers=range(first, 3), base_layer=True)
    header, layers = read_layer_interface(export(stack, tmp_path / "part.cli", options).path)
    assert list(layers) == [0, 0.5, 1.5, 2.5][first:]
    assert [len(polylines) for polylines in layers.values()] == [0] + [1] * (3 - first)
    assert int(header["LAYERS"]) == len(layers)


@pytest.mark.parametrize(("kerf", "count"), [(0.4, 1), (0.1, 0)])
def test_off_sheets_a_beam_that_cuts_into_the_next_piece_is_told(sliced, tmp_path, kerf, count):
    blocks = Manifold.cube([20, 20, 6]) + Manifold.cube([20, 20, 3]).translate([20.25, 0, 0])
    stack = sliced(mesh_of(blocks), layer_height=3)
    warnings = export(stack, tmp_path / "flat.svg", ExportOptions(kit=KitOptions(kerf=kerf))).warnings
    assert ["in layer 1 are closer together than the kerf" in one for one in warnings] == [True] * count


def test_the_page_says_what_a_hanging_piece_is_glued_under(sliced, tmp_path):
    post, chin = Manifold.cube([20, 20, 6]), Manifold.cube([10, 20, 3]).translate([30, 0, 3])
    stack = sliced(mesh_of(post + chin + Manifold.cube([40, 20, 3]).translate([0, 0, 6])), layer_height=3)
    page = lxml.html.parse(export(stack, tmp_path / "kit.svg", ExportOptions(kit=KIT)).files[-1])
    rows = page.xpath("//table[.//th='Lies on']//tr/td[4]/text()")
    assert rows == ["–", "1", "Nothing: glue it under 4", "2, 3"]
