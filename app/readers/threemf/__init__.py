"""3MF with its production extension, and the projects that slicers save in it."""

from typing import NamedTuple, TypeVar

import numpy as np

from app.mending.faces import Array, RawMesh
from app.readers.archive import part_name
from app.readers.drain_holes import StoredHole
from app.readers.input_file import InputFile, quoted
from app.readers.markup import Element, mm_per_unit_of, numbers
from app.readers.scene import Instances, Node, Nodes
from app.readers.slicer_project import (
    BuildItem,
    Role,
    SlicerProject,
    Volume,
    carved_in_order,
    carved_together,
)
from app.readers.support_points import StoredPoint
from app.readers.threemf.beds import on_beds
from app.readers.threemf.package import Package
from app.readers.threemf.slicer_files import SlicerFiles, own_role, prusa_release
from app.readers.threemf.slices import sliced_shape
from app.readers.triangles import require_indices_within, stacked
from gpu_pipeline import InputError

_MM_PER_UNIT = {
    "micron": 0.001,
    "millimeter": 1,
    "centimeter": 10,
    "inch": 25.4,
    "foot": 304.8,
    "meter": 1000,
}
# These shape the part, so a file that has them is refused rather than sliced without them.
_UNREADABLE = {
    "beamlattice": "beam lattices",
    "booleanshape": "boolean shapes",
    "displacementmesh": "displacement meshes",
    "levelset": "level sets",
}
# Extensions that are read, or that leave the shape alone, or whose content is refused when it is met.
_KNOWN_EXTENSIONS = ("/core/", "/production/", "/material/", "/slice/", "/trianglesets/", "/beamlattice/")
# Releases of PrusaSlicer. From the first up to the second, holes and support points count from the middle of
# the first volume, and not from the object's origin. Before the second, a resin object's volumes are sliced
# as one mesh.
_FIRST_WITH_HOLES_IN_VOLUME, _FIRST_WITH_RESIN_BOOLEANS, _FIRST_WITH_BEDS = (2, 4, 2), (2, 6), (2, 9)


_Mark = TypeVar("_Mark", StoredHole, StoredPoint)


class _ModelPart(NamedTuple):
    model: Element
    objects: dict[str, Element]
    mm_per_unit: float


def read_threemf(file: InputFile) -> Node | SlicerProject:
    return _ThreeMfReader(file).read()


class _ThreeMfReader:
    """Every node is in millimetres, so parts with different units fit together."""

    def __init__(self, file: InputFile) -> None:
        self._file = file
        self._package = Package(file)
        self._root = self._package.root_name()
        self._slicer_files = SlicerFiles(self._package)
        self._parts: dict[str, _ModelPart] = {}
        self._nodes = Nodes(self._build)
        self._roles_met: set[Role] = set()
        self._first_volumes: dict[str, RawMesh] = {}

    def read(self) -> Node | SlicerProject:
        model, files = self._part(self._root).model, self._slicer_files
        items = list(model.find("build", "item"))
        if not items and self._package.has_gcode():
            raise InputError("It holds a slicer's G-code, but no model. Save the project itself instead.")
        if not items:
            raise InputError("It has nothing to slice: its build is empty.")
        printed = [
            (item, plate)
            for item, plate in zip(items, files.plates_of(items), strict=True)
            if item.get("printable").lower() not in ("0", "false")
        ]
        if not printed:
            raise InputError("It has nothing to slice: every object is marked as not printable.")
        if len(printed) < len(items):
            self._file.warn("Left out the objects that the project marks as not printable.")
        originals, holes = {item: self._original_id(item) for item in items}, files.drain_holes(model)
        release, plate_names, points = prusa_release(model), files.plate_names, self._support_points(model)
        built = [
            BuildItem(
                self._name(item),
                self._place(item, self._root, None)[1],
                plate,
                files.settings_of(originals[item]),
                self._marks(item, holes, release),
                self._marks(item, points, release),
            )
            for item, plate in printed
        ]
        if release >= _FIRST_WITH_BEDS and not plate_names:
            built, plate_names = on_beds(built, files.prusa_settings.get("bed_shape", ""), self._file)
        placed = [item for item in built if item.placement.node.triangle_count]
        self._name_what_is_left_out(has_material=bool(placed))
        if not (files.is_project(model) or holes or points):
            return Node(None, [item.placement for item in placed])
        plates = [(originals[item], one.plate) for (item, _), one in zip(printed, built, strict=True)]
        heights = files.layer_heights(list(originals.values()), plates)
        joins_volumes = files.settings_of("").is_resin and () < release < _FIRST_WITH_RESIN_BOOLEANS
        return SlicerProject(placed, files.has_bed(model), heights, plate_names, joins_volumes)

    def _support_points(self, model: Element) -> dict[str, list[StoredPoint]]:
        """The model is whole without them, and automatic supports take their place."""
        try:
            return self._slicer_files.support_points(model)
        except InputError as error:
            self._file.warn(f"Left out the project's support points, which cannot be read. {error}")
            return {}

    def _marks(
        self, item: Element, by_object: dict[str, list[_Mark]], release: tuple[int, ...]
    ) -> list[_Mark]:
        """The holes or support points of a placed item. A further copy has those of the first."""
        object_, matrix = self._target(item, self._root)[1], np.eye(4)
        owner = _copied_id(object_) or object_.get("id")
        if owner not in by_object or owner not in self._first_volumes:
            return []
        for component in object_.find("components", "component"):
            matrix = _matrix(component.get("transform"), self._part(self._root).mm_per_unit)
        if _FIRST_WITH_HOLES_IN_VOLUME <= release < _FIRST_WITH_RESIN_BOOLEANS:
            points = self._first_volumes[owner].compacted().vertices
            matrix[:3, 3] += matrix[:3, :3] @ (np.fmin.reduce(points) + np.fmax.reduce(points)) / 2
        return [mark.transformed(matrix) for mark in by_object[owner]]

    def _original_id(self, item: Element) -> str:
        object_ = self._part(self._root).objects.get(item.get("objectid"), Element(""))
        original = _copied_id(object_)
        if original is not None and original in self._slicer_files.prusa_objects:
            return original
        return item.get("objectid")

    def _name_what_is_left_out(self, *, has_material: bool) -> None:
        if Role.SUPPORT in self._roles_met:
            self._file.warn("Left out the support objects, which are no part of the model.")
        if self._roles_met - {Role.MATERIAL} and not has_material:
            self._file.leave_out("supports, modifiers, blockers, negative volumes or objects of type 'other'")

    def _name(self, item: Element) -> str:
        object_ = self._target(item, self._root)[1]
        original = _copied_id(object_)
        listed = self._slicer_files.name_of(object_.get("id"))
        copied = "" if original is None else self._slicer_files.name_of(original)
        return listed or object_.get("name") or copied or f"Object {object_.get('id')}"

    def _part(self, name: str) -> _ModelPart:
        if name not in self._parts:
            if (model := next(self._package.parse(name).find("model"), None)) is None:
                raise InputError(f"Part {quoted(name)} is not a 3D model.")
            mm_per_unit = mm_per_unit_of(model, _MM_PER_UNIT)
            for prefix in model.get("requiredextensions").split():
                namespace = model.get(f"xmlns:{prefix}", prefix)
                if not any(known in namespace for known in _KNOWN_EXTENSIONS):
                    extension = quoted(namespace.rpartition("3dmanufacturing/")[2])
                    self._file.warn(f"The file needs the 3MF extension {extension}, which is not read.")
            objects = list(model.find("resources", "object"))
            by_id = {object_.get("id"): object_ for object_ in objects}
            if len(by_id) < len(objects):
                raise InputError(f"Two objects in part {quoted(name)} have the same id.")
            self._parts[name] = _ModelPart(model, by_id, mm_per_unit)
        return self._parts[name]

    def _target(self, reference: Element, home: str) -> tuple[str, Element]:
        """The part and the object that an item or a component in the part `home` names."""
        name, object_id = part_name(reference.get_prefixed("path") or home), reference.get("objectid")
        if (object_ := self._part(name).objects.get(object_id)) is None:
            raise InputError(f"The model places object {quoted(object_id)}, which is not in {quoted(name)}.")
        return name, object_

    def _place(self, reference: Element, home: str, role: Role | None) -> Volume:
        self._file.cancel.raise_if_cancelled()
        name, object_ = self._target(reference, home)
        role = role or own_role(object_)
        self._roles_met.add(role)
        if role in (Role.HELPER, Role.SUPPORT):
            return role, Instances(Node())
        matrix = _matrix(reference.get("transform"), self._part(home).mm_per_unit)
        return role, Instances(self._nodes[name, object_.get("id")], matrix[None])

    def _build(self, key: tuple[str, str]) -> Node:
        name, object_id = key
        object_ = self._part(name).objects[object_id]
        project_id = object_id if name == self._root else ""
        for tag, content in _UNREADABLE.items():
            if any(object_.find(tag)) or any(object_.find("mesh", tag)):
                raise InputError(f"It holds {content}, which cannot be sliced. Export it as a plain mesh.")
        if object_.get_prefixed("meshresolution") == "lowres":
            if stack_id := object_.get_prefixed("slicestackid").strip():
                return self._from_slices(name, stack_id)
            self._file.warn("An object's mesh is marked as only a rough stand-in for its real shape.")
        vertices, faces = (
            stacked([rows for table in object_.find("mesh", tag) for rows in table.rows], 3)
            for tag in ("vertices", "triangles")
        )
        require_indices_within(faces, len(vertices))
        if len(vertices) and not len(faces):
            self._file.leave_out("point clouds")
        vertices = vertices * self._part(name).mm_per_unit
        volumes: list[Volume] = []
        for rows, role in self._slicer_files.roles_of_triangles(project_id, len(faces)) if len(faces) else ():
            self._roles_met.add(role)
            volume = RawMesh(vertices, faces[rows])
            if len(volume.faces):
                self._first_volumes.setdefault(project_id, volume)
            volumes.append(
                (role, Instances(Node(volume if len(volume.faces) == len(faces) else volume.compacted())))
            )
        components = list(object_.find("components", "component"))
        roles = self._slicer_files.roles_of_components(
            project_id, [one.get("objectid") for one in components]
        )
        volumes += [
            self._place(component, name, role) for component, role in zip(components, roles, strict=True)
        ]
        is_ordered = project_id in self._slicer_files.prusa_objects
        return carved_in_order(volumes) if is_ordered else carved_together(volumes)

    def _from_slices(self, name: str, stack_id: str) -> Node:
        self._file.warn(
            "An object's mesh is only a stand-in, so its shape was read from its slices, with their steps."
        )
        vertices, faces = sliced_shape(self._package, name, stack_id, self._file.cancel)
        return Node(RawMesh(vertices * self._part(name).mm_per_unit, faces))


def _copied_id(object_: Element) -> str | None:
    """PrusaSlicer writes a further copy as an object whose one component is the first."""
    components = list(object_.find("components", "component"))
    return components[0].get("objectid") if len(components) == 1 else None


def _matrix(transform: str, mm_per_unit: float) -> Array:
    matrix = np.eye(4)
    if transform:
        if len(values := numbers(transform.split(), float)) != 12:
            raise InputError(f"The transform {quoted(transform)} does not have 12 numbers.")
        matrix[:3] = values.reshape(4, 3).T
        matrix[:3, 3] *= mm_per_unit
    return matrix
