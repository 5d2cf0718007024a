"""AMF, plain or zipped, and the projects that Slic3r and its heirs save in it."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

import numpy as np
from scipy.spatial.transform import Rotation

from app.mending.faces import Array, RawMesh
from app.plate.layer_heights import LayerHeights, ObjectRanges
from app.readers.amf.curves import CurvedMesh, Curving
from app.readers.amf.markup import AmfParser
from app.readers.archive import BLOCK_BYTES, Archive, part_name
from app.readers.input_file import InputFile, quoted
from app.readers.layer_heights import ini_settings, prusa_heights, stored_ranges, with_exceptions
from app.readers.markup import Element, mm_per_unit_of, numbers
from app.readers.own_settings import StoredSettings
from app.readers.scene import Instances, Node, Nodes
from app.readers.slicer_project import BuildItem, Role, SlicerProject, Volume, carved_in_order, prusa_role
from app.readers.triangles import require_indices_within, require_triangles_within, stacked
from gpu_pipeline import InputError

_MM_PER_UNIT = {
    "micron": 0.001,
    "micrometer": 0.001,
    "millimeter": 1,
    "centimeter": 10,
    "inch": 25.4,
    "feet": 304.8,
    "foot": 304.8,
    "meter": 1000,
}
_SLICERS = re.compile(r"slic3r|(prusa|super) ?slicer", re.IGNORECASE)
_SLICER_VERSION = "slic3rpe_amf_version"


def read_amf(file: InputFile) -> Node | SlicerProject:
    parser = AmfParser()
    document = parser.parse(_unzipped(file) if file.head().startswith(b"PK") else _blocks(file))
    if (root := next(document.find("amf"), None)) is None:
        raise InputError("It is not an AMF file: its XML is of another kind.")
    return _AmfReader(root, parser.curving, file).read()


def _blocks(file: InputFile) -> Iterator[bytes]:
    while block := file.stream.read(BLOCK_BYTES):
        file.advance()
        yield block


def _unzipped(file: InputFile) -> Iterator[bytes]:
    archive = Archive(file)
    # macOS adds a "._" file for each real one.
    names = [name for name in archive if not PurePosixPath(name).name.startswith("._")]
    models = [name for name in names if name.endswith((".amf", ".amf.xml"))] or (
        names if len(names) == 1 else []
    )
    if not models:
        raise InputError("It is a ZIP archive with no AMF file in it.")
    own = part_name(file.path.name)
    chosen = own if own in models else models[0]
    if archive.count_distinct(models) > 1:
        file.warn(f"The archive holds several AMF files. Only {quoted(chosen)} was read.")
    return archive.blocks(chosen)


class _AmfReader:
    def __init__(self, root: Element, curving: dict[Element, Curving], file: InputFile) -> None:
        self._file, self._curving = file, curving
        self._divided_triangles = 0
        self._mm_per_unit = mm_per_unit_of(root, _MM_PER_UNIT)
        self._about = _metadata(root)
        self._settings = ini_settings(self._about.get("slic3rpe_config", ""))
        self._by_slicer = _SLICER_VERSION in self._about or bool(_SLICERS.search(self._about.get("cad", "")))
        self._objects, self._constellations = list(root.find("object")), list(root.find("constellation"))
        # Slic3r gives its constellation an id that an object has too, and means the object by it.
        self._by_id: dict[str, list[Element]] = {}
        for elements in (self._constellations, self._objects):
            found: dict[str, list[Element]] = {}
            for element in elements:
                found.setdefault(element.get("id"), []).append(element)
            self._by_id |= found
        self._nodes = Nodes(self._build)
        self._has_helpers = False

    def read(self) -> Node | SlicerProject:
        instances = [instance for one in self._constellations for instance in one.find("instance")]
        placed = set(map(self._target, instances))
        # All are built, since a cycle of constellations leaves none of them unplaced.
        nodes = {element: self._nodes[element] for element in (*self._objects, *self._constellations)}
        if self._has_helpers and not any(node.triangle_count for node in nodes.values()):
            self._file.leave_out("modifiers, blockers or negative volumes")
        if not self._by_slicer:
            return Node(None, [Instances(node) for element, node in nodes.items() if element not in placed])
        items = [self._item(one, Instances(nodes[one])) for one in self._objects if one not in placed]
        for constellation in (one for one in self._constellations if one not in placed):
            items += self._items(constellation)
        # Older projects store no height: their slicer dropped each object onto the bed.
        has_bed = bool(instances) and all(any(instance.find("deltaz")) for instance in instances)
        return SlicerProject(items, has_bed, self._layer_heights())

    def _target(self, instance: Element) -> Element:
        found = self._by_id.get(object_id := instance.get("objectid"), [])
        if len(found) != 1:
            problem = "is the id of several" if found else "is not in the file"
            raise InputError(f"A constellation places object {quoted(object_id)}, which {problem}.")
        return found[0]

    def _build(self, element: Element) -> Node:
        if element.tag == "constellation":
            return Node(None, [item.placement for item in self._items(element)])
        volumes = [volume for mesh in element.find("mesh") for volume in self._volumes(mesh)]
        self._has_helpers |= any(role is not Role.MATERIAL for role, _ in volumes)
        return carved_in_order(volumes)

    def _volumes(self, mesh: Element) -> Iterator[Volume]:
        vertices = (
            stacked([rows for table in mesh.find("vertices") for rows in table.rows], 3) * self._mm_per_unit
        )
        volumes = [volume for volume in mesh.find("volume") if volume.rows]
        if len(vertices) and not volumes:
            self._file.leave_out("point clouds")
        faces = [stacked(volume.rows, 3) for volume in volumes]
        for volume, triangles in zip(volumes, self._surfaces(mesh, vertices, faces), strict=True):
            self._file.cancel.raise_if_cancelled()
            role = prusa_role(_settings_of(volume))
            yield role, Instances(Node(triangles.compacted() if volumes[1:] else triangles))

    def _surfaces(self, mesh: Element, vertices: Array, volumes: list[Array]) -> list[RawMesh]:
        for faces in volumes:
            require_indices_within(faces, len(vertices))
        if volumes and mesh in self._curving:
            curved = CurvedMesh(vertices, self._curving[mesh])
            if (steps := max(map(curved.steps_for, volumes))) > 1:
                self._divided_triangles += steps**2 * sum(map(len, volumes))
                require_triangles_within(self._divided_triangles)
                self._file.warn(
                    "Its normals or edges curve its triangles, which were divided to follow them."
                )
                return [curved.divided(faces, steps, self._file.cancel) for faces in volumes]
        return [RawMesh(vertices, faces) for faces in volumes]

    def _items(self, constellation: Element) -> Iterator[BuildItem]:
        for instance in constellation.find("instance"):
            self._file.cancel.raise_if_cancelled()
            values = {child.tag: child.text for child in instance.children if child.text}
            if values.get("printable", "").lower() in ("0", "false"):
                self._file.warn("Left out the objects that the project marks as not printable.")
                continue
            target = self._target(instance)
            yield self._item(target, Instances(self._nodes[target], self._matrix(values)[None]))

    def _item(self, element: Element, placement: Instances) -> BuildItem:
        return BuildItem(
            _name(element), placement, settings=StoredSettings(self._settings, _settings_of(element))
        )

    def _matrix(self, values: dict[str, str]) -> Array:
        """Scales, turns about x, y and z in that order, and moves. Only slicers scale and mirror."""

        def triple(name: str, default: str) -> Array:
            return numbers([values.get(name + axis, default) for axis in "xyz"], float)

        if not np.isfinite(angles := triple("r", "0")).all():
            raise InputError("An object's transform holds a number that is not finite.")
        # The standard's angles are degrees, but Slic3r's are radians. Rounding makes quarter turns exact.
        turn = Rotation.from_euler("xyz", angles, degrees=not self._by_slicer).as_matrix().round(15)
        matrix = np.eye(4)
        matrix[:3, :3] = turn * triple("scale", values.get("scale", "1")) * triple("mirror", "1")
        matrix[:3, 3] = triple("delta", "0") * self._mm_per_unit
        return matrix

    def _layer_heights(self) -> LayerHeights | None:
        own = list(map(_metadata, self._objects))
        return with_exceptions(
            prusa_heights(self._settings),
            [settings.get("slic3r.layer_height", "") for settings in own],
            any(settings.get("slic3r.layer_height_profile") for settings in own),
            [ObjectRanges(1, stored_ranges(_range_spellings(object_))) for object_ in self._objects],
        )


def _range_spellings(object_: Element) -> Iterator[tuple[str, str, str]]:
    for settings in map(_metadata, object_.find("layer_config_ranges", "range")):
        low, _, high = settings.get("slic3r.layer_height_range", "").partition(";")
        yield low, high, settings.get("slic3r.layer_height", "")


def _metadata(element: Element) -> dict[str, str]:
    return {item.get("type").lower(): item.text for item in element.find("metadata")}


def _settings_of(element: Element) -> dict[str, str]:
    return {name.removeprefix("slic3r."): text for name, text in _metadata(element).items()}


def _name(element: Element) -> str:
    return _metadata(element).get("name") or f"Object {element.get('id')}"
