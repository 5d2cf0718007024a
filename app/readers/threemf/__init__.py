"""3MF with its production extension, and the projects that slicers save in it."""

from typing import NamedTuple

import numpy as np

from app.readers.input_file import InputFile, quoted
from app.readers.scene import Node, Nodes, Placement
from app.readers.threemf.markup import Element, numbers
from app.readers.threemf.package import Package, part_name
from app.readers.threemf.roles import Role, Roles, is_material
from app.readers.triangles import Array, Triangles, require_indices_within, stacked
from gpu_pipeline import InputError

_MM_PER_UNIT = {
    "micron": 0.001,
    "millimeter": 1,
    "centimeter": 10,
    "inch": 25.4,
    "foot": 304.8,
    "meter": 1000,
}
_UNUSABLE = {
    "beamlattice": "beam lattices",
    "booleanshape": "boolean shapes",
    "displacementmesh": "displacement meshes",
    "levelset": "level sets",
}
# Extensions that are read, or that leave the shape alone, or whose content is named when it is met.
_KNOWN_EXTENSIONS = ("/core/", "/production/", "/material/", "/slice/", "/trianglesets/", "/beamlattice/")


class _Part(NamedTuple):
    model: Element
    objects: dict[str, Element]
    mm_per_unit: float


def read_threemf(file: InputFile) -> Node:
    return _Reader(file).read()


class _Reader:
    """Every node is in millimetres, so parts with different units fit together."""

    def __init__(self, file: InputFile) -> None:
        self._file = file
        self._package = Package(file)
        self._root = self._package.root_name()
        self._roles = Roles(self._package)
        self._parts: dict[str, _Part] = {}
        self._nodes = Nodes(self._build)
        self._has_helpers = False

    def read(self) -> Node:
        items = list(self._part(self._root).model.find("build", "item"))
        if not items and self._package.has_gcode():
            raise InputError("It holds a slicer's G-code, but no model. Save the project itself instead.")
        if not items:
            raise InputError("It has nothing to slice: its build is empty.")
        printed = [item for item in items if item.get("printable").lower() not in ("0", "false")]
        if not printed:
            raise InputError("It has nothing to slice: every object is marked as not printable.")
        if len(printed) < len(items):
            self._file.warn("Left out the objects that the project marks as not printable.")
        root = self._group([self._place(item, self._root, None) for item in printed])
        if self._has_helpers and not root.triangle_count:
            self._file.leave_out("modifiers, blockers, negative volumes or objects of type 'other'")
        return root

    def _part(self, name: str) -> _Part:
        if name not in self._parts:
            if (model := next(self._package.parse(name).find("model"), None)) is None:
                raise InputError(f"Part {quoted(name)} is not a 3D model.")
            if (unit := model.get("unit", "millimeter").lower()) not in _MM_PER_UNIT:
                raise InputError(f"The unit {quoted(unit)} is not one of {', '.join(_MM_PER_UNIT)}.")
            for prefix in model.get("requiredextensions").split():
                namespace = model.get(f"xmlns:{prefix}", prefix)
                if not any(known in namespace for known in _KNOWN_EXTENSIONS):
                    extension = quoted(namespace.rpartition("3dmanufacturing/")[2])
                    self._file.warn(f"The file needs the 3MF extension {extension}, which is not read.")
            objects = list(model.find("resources", "object"))
            by_id = {object_.get("id"): object_ for object_ in objects}
            if len(by_id) < len(objects):
                raise InputError(f"Two objects in part {quoted(name)} have the same id.")
            self._parts[name] = _Part(model, by_id, _MM_PER_UNIT[unit])
        return self._parts[name]

    def _place(self, reference: Element, home: str, role: Role | None) -> tuple[Role, Placement | None]:
        """For an item or a component in the part `home`."""
        self._file.cancel.raise_if_cancelled()
        name, object_id = part_name(reference.get_prefixed("path") or home), reference.get("objectid")
        if (object_ := self._part(name).objects.get(object_id)) is None:
            raise InputError(f"The model places object {quoted(object_id)}, which is not in {quoted(name)}.")
        role = role or (Role.MATERIAL if is_material(object_) else Role.HELPER)
        if role is Role.HELPER:
            return role, None
        matrix = _matrix(reference.get("transform"), self._part(home).mm_per_unit)
        return role, Placement(self._nodes[name, object_id], matrix[None])

    def _build(self, key: tuple[str, str]) -> Node:
        name, object_id = key
        object_ = self._part(name).objects[object_id]
        project_id = object_id if name == self._root else ""
        for tag, content in _UNUSABLE.items():
            if any(object_.find(tag)) or any(object_.find("mesh", tag)):
                self._file.leave_out(content)
        if object_.get_prefixed("meshresolution") == "lowres":
            self._file.warn("An object's mesh is marked as only a rough stand-in for its real shape.")
        vertices, faces = (
            stacked([rows for table in object_.find("mesh", tag) for rows in table.rows], 3)
            for tag in ("vertices", "triangles")
        )
        require_indices_within(faces, len(vertices))
        if len(vertices) and not len(faces) and not any(object_.find("mesh", "beamlattice")):
            self._file.leave_out("point clouds")
        vertices = vertices * float(self._part(name).mm_per_unit)
        pieces: list[tuple[Role, Placement | None]] = []
        for rows, role in self._roles.of_triangles(project_id, len(faces)) if len(faces) else ():
            volume = Triangles(vertices, faces[rows])
            pieces.append(
                (role, Placement(Node(volume if len(volume.faces) == len(faces) else volume.compacted())))
            )
        components = list(object_.find("components", "component"))
        roles = self._roles.of_components(project_id, [component.get("objectid") for component in components])
        pieces += [
            self._place(component, name, role) for component, role in zip(components, roles, strict=True)
        ]
        return self._group(pieces)

    def _group(self, pieces: list[tuple[Role, Placement | None]]) -> Node:
        self._has_helpers |= any(role is not Role.MATERIAL for role, _ in pieces)
        bodies, negatives = (
            [placement for role, placement in pieces if placement and role is wanted]
            for wanted in (Role.MATERIAL, Role.NEGATIVE)
        )
        return Node(None, bodies, negatives if bodies else [])


def _matrix(transform: str, mm_per_unit: float) -> Array:
    matrix = np.eye(4)
    if transform:
        if len(values := numbers(transform.split(), float)) != 12:
            raise InputError(f"The transform {quoted(transform)} does not have 12 numbers.")
        matrix[:3] = values.reshape(4, 3).T
        matrix[:3, 3] *= mm_per_unit
    return matrix
