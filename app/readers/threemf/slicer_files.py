"""What slicers add to a 3MF: names, plates, the roles of volumes, and layer heights."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import suppress

from app.plate.layer_heights import LayerHeights, ObjectRanges, Ranges
from app.plate.model import NO_PLATE
from app.readers.drain_holes import Item, StoredHole, stored_holes
from app.readers.layer_heights import (
    ini_settings,
    json_settings,
    prusa_heights,
    stored_heights,
    stored_ranges,
    with_exceptions,
)
from app.readers.markup import Element, numbers
from app.readers.own_settings import StoredSettings
from app.readers.slicer_project import Role, prusa_role, tidy_name
from app.readers.support_points import StoredPoint, stored_points
from app.readers.threemf.package import Package
from gpu_pipeline import InputError

_PRUSA_OBJECTS = "Metadata/Slic3r_PE_model.config"
_BAMBU_OBJECTS = "Metadata/model_settings.config"
_PRUSA_SETTINGS = "Metadata/Slic3r_PE.config"
_BAMBU_SETTINGS = "Metadata/project_settings.config"
_DRAIN_HOLES = "Metadata/Slic3r_PE_sla_drain_holes.txt"
_SUPPORT_POINTS = "Metadata/Slic3r_PE_sla_support_points.txt"
_PROFILES = ("Metadata/Slic3r_PE_layer_heights_profile.txt", "Metadata/layer_heights_profile.txt")
_RANGE_HEIGHT = re.compile(r'opt_key="layer_height">([^<]*)')
_SLICERS = re.compile(r"slic3r|(prusa|super|orca) ?slicer|bambu ?studio|\bcura\b", re.IGNORECASE)
_PRUSA_RELEASE = re.compile(r"PrusaSlicer-([0-9]{1,9})\.([0-9]{1,9})\.([0-9]{1,9})")
_RANGES = ("Metadata/Prusa_Slicer_layer_config_ranges.xml", "Metadata/layer_config_ranges.xml")
_BAMBU_ROLES = {"": Role.MATERIAL, "normal_part": Role.MATERIAL, "negative_part": Role.NEGATIVE}
_TYPE_ROLES = {"other": Role.HELPER, "support": Role.SUPPORT, "solidsupport": Role.SUPPORT}
_CURA_ROLES = {
    "cura:anti_overhang_mesh": Role.HELPER,
    "cura:cutting_mesh": Role.HELPER,
    "cura:infill_mesh": Role.HELPER,
    "cura:support_mesh": Role.SUPPORT,
}


class SlicerFiles:
    def __init__(self, package: Package) -> None:
        self._package = package
        prusa, bambu = (
            package.parse(name) if name in package else Element("")
            for name in (_PRUSA_OBJECTS, _BAMBU_OBJECTS)
        )
        self.prusa_objects, self.bambu_objects = (
            {object_.get("id"): object_ for object_ in config.find("config", "object")}
            for config in (prusa, bambu)
        )
        self.prusa_settings = ini_settings(package.text(_PRUSA_SETTINGS))
        self._bambu_settings = json_settings(package.text(_BAMBU_SETTINGS))
        plates = list(bambu.find("config", "plate"))
        self._plate_of = {
            (instance.get("object_id", ""), instance.get("instance_id", "0")): number
            for number, plate in enumerate(plates, 1)
            for instance in map(_settings_of, plate.find("model_instance"))
        }
        self.plate_names = [tidy_name(_settings_of(plate).get("plater_name", "")) for plate in plates]
        self._cura_stack = next((name for name in package if re.fullmatch(r"cura/.*\.global\.cfg", name)), "")

    def is_project(self, model: Element) -> bool:
        return self.has_bed(model) or bool(self.prusa_objects or self.bambu_objects or self._plate_of)

    def has_bed(self, model: Element) -> bool:
        """Whether a slicer placed the objects. Other programs list them as a slicer does, to set colours."""
        about = {item.get("name"): item.text for item in model.find("metadata")}
        if any(name in self._package for name in (_PRUSA_SETTINGS, _BAMBU_SETTINGS)):
            return True
        if self._cura_stack or "cura:version" in about:
            return True
        if application := about.get("Application"):
            return bool(_SLICERS.search(application))
        return any(name in self._package for name in (_PRUSA_OBJECTS, _BAMBU_OBJECTS))

    def name_of(self, object_id: str) -> str:
        return self.settings_of(object_id).of_object.get("name", "")

    def settings_of(self, object_id: str) -> StoredSettings:
        listed = self.prusa_objects.get(object_id) or self.bambu_objects.get(object_id)
        return StoredSettings(
            self._bambu_settings or self.prusa_settings, _settings_of(listed) if listed else {}
        )

    def drain_holes(self, model: Element) -> dict[str, list[StoredHole]]:
        return self._by_object(model, _DRAIN_HOLES, stored_holes)

    def support_points(self, model: Element) -> dict[str, list[StoredPoint]]:
        return self._by_object(model, _SUPPORT_POINTS, stored_points)

    def _by_object(
        self, model: Element, name: str, read: Callable[[str, int], dict[int, list[Item]]]
    ) -> dict[str, list[Item]]:
        """By object id. The file counts the objects that have a mesh, in the order of the resources."""
        if not self.settings_of("").is_resin:
            return {}
        ids = [one.get("id") for one in model.find("resources", "object") if any(one.find("mesh"))]
        return {ids[number - 1]: own for number, own in read(self._package.text(name), len(ids)).items()}

    def plates_of(self, items: list[Element]) -> list[int]:
        """The plate of each build item. Pass the unprintable too: an instance is known by its position."""
        seen: Counter[str] = Counter()
        plates = []
        for object_id in (item.get("objectid") for item in items):
            plates.append(self._plate_of.get((object_id, str(seen[object_id])), NO_PLATE))
            seen[object_id] += 1
        return plates if any(plates) else [1] * len(items)

    def roles_of_triangles(self, object_id: str, triangle_count: int) -> list[tuple[slice, Role]]:
        """PrusaSlicer keeps an object's volumes as ranges of one mesh."""
        volumes = []
        end = 0
        for volume in self.prusa_objects.get(object_id, Element("")).find("volume"):
            first, last = numbers([volume.get("firstid"), volume.get("lastid")], int).tolist()
            volumes.append((slice(first, last + 1), prusa_role(_settings_of(volume))))
        gaps = []
        for rows, _ in sorted(volumes, key=lambda volume: volume[0].start):
            if not end <= rows.start <= rows.stop <= triangle_count:
                raise InputError(f"The project's volumes do not fit the triangles of object {object_id}.")
            gaps.append(slice(end, rows.start))
            end = rows.stop
        gaps.append(slice(end, triangle_count))
        return [(gap, Role.MATERIAL) for gap in gaps if gap.start < gap.stop] + volumes

    def roles_of_components(self, object_id: str, component_ids: list[str]) -> list[Role | None]:
        """Bambu Studio and OrcaSlicer list an object's components. One mesh may be there in two roles."""
        listed: dict[str, deque[Role]] = defaultdict(deque)
        for part in self.bambu_objects.get(object_id, Element("")).find("part"):
            listed[part.get("id")].append(_BAMBU_ROLES.get(part.get("subtype"), Role.HELPER))
        return [listed[name].popleft() if listed[name] else None for name in component_ids]

    def layer_heights(self, object_ids: list[str], printed: list[tuple[str, int]]) -> LayerHeights | None:
        """`object_ids` has every item of the build, and `printed` the id and plate of each printable one."""
        text = self._package.text
        heights = stored_heights(self._bambu_settings, "initial_layer_print_height")
        heights = heights or prusa_heights(self.prusa_settings)
        objects = (*self.prusa_objects.values(), *self.bambu_objects.values())
        own = [_settings_of(object_).get("layer_height", "") for object_ in objects]
        if not (by_object := self._ranges_by_object(object_ids)):
            own += [height for name in _RANGES for height in _RANGE_HEIGHT.findall(text(name))]
        of_objects = [ObjectRanges(plate, by_object.get(one, ())) for one, plate in dict.fromkeys(printed)]
        has_profile = any(text(name).strip() for name in _PROFILES)
        return with_exceptions(heights or self._cura_heights(), own, has_profile, of_objects)

    def _ranges_by_object(self, object_ids: list[str]) -> dict[str, Ranges]:
        """The file numbers objects from 1 in the order of the build, whatever their ids are."""
        by_number = {str(number): one for number, one in enumerate(dict.fromkeys(object_ids), 1)}
        ranges = {}
        for name in filter(self._package.__contains__, _RANGES):
            # The model is whole without its ranges, and its note says that some heights are not followed.
            with suppress(InputError):
                for object_ in self._package.parse(name).find("objects", "object"):
                    if object_.get("id") in by_number:
                        ranges[by_number[object_.get("id")]] = stored_ranges(_spellings(object_))
        return ranges

    def _cura_heights(self) -> LayerHeights | None:
        """Cura's printer lists its profiles by number, and the first that has a setting decides it."""
        stack = ini_settings(self._package.text(self._cura_stack))
        settings: dict[str, str] = {}
        for profile in dict.fromkeys(name for number, name in stack.items() if number.isdigit()):
            settings = ini_settings(self._package.text(f"Cura/{profile}.inst.cfg")) | settings
        return stored_heights(settings, "layer_height_0")


def _settings_of(element: Element) -> dict[str, str]:
    return {item.get("key"): item.get("value") for item in element.find("metadata")}


def _spellings(object_: Element) -> Iterator[tuple[str, str, str]]:
    for one in object_.find("range"):
        for option in one.find("option"):
            if option.get("opt_key") == "layer_height":
                yield one.get("min_z"), one.get("max_z"), option.text


def prusa_release(model: Element) -> tuple[int, ...]:
    """The version of the PrusaSlicer that saved it. Empty for another program."""
    about = {item.get("name"): item.text for item in model.find("metadata")}
    match = _PRUSA_RELEASE.match(about.get("Application", ""))
    return tuple(map(int, match.groups())) if match else ()


def own_role(object_: Element) -> Role:
    """The role in the object's own type or metadata, which holds unless a project gives it one."""
    for item in object_.find("metadatagroup", "metadata"):
        if item.get("name") in _CURA_ROLES and item.text.lower() == "true":
            return _CURA_ROLES[item.get("name")]
    return _TYPE_ROLES.get(object_.get("type").lower(), Role.MATERIAL)
