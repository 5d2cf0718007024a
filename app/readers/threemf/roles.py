"""Which pieces of a slicer's project are material, which are taken away, and which only carry settings."""

from collections import defaultdict, deque
from enum import Enum

from app.readers.threemf.markup import Element, numbers
from app.readers.threemf.package import Package
from gpu_pipeline import InputError


class Role(Enum):
    MATERIAL = "material"
    NEGATIVE = "negative"
    HELPER = "helper"
    """Modifiers, and support blockers and enforcers."""


_PRUSA_CONFIG = "Metadata/Slic3r_PE_model.config"
_BAMBU_CONFIG = "Metadata/model_settings.config"
_ROLES = {
    "": Role.MATERIAL,
    "ModelPart": Role.MATERIAL,
    "normal_part": Role.MATERIAL,
    "NegativeVolume": Role.NEGATIVE,
    "negative_part": Role.NEGATIVE,
}
_CURA_HELPERS = ("cura:anti_overhang_mesh", "cura:cutting_mesh", "cura:infill_mesh")


class Roles:
    """For the objects of the root part."""

    def __init__(self, package: Package) -> None:
        self._prusa = _objects(package, _PRUSA_CONFIG)
        self._bambu = _objects(package, _BAMBU_CONFIG)

    def of_triangles(self, object_id: str, triangle_count: int) -> list[tuple[slice, Role]]:
        """PrusaSlicer keeps an object's volumes as ranges of one mesh."""
        volumes = []
        end = 0
        for volume in self._prusa.get(object_id, Element("")).find("volume"):
            first, last = numbers([volume.get("firstid"), volume.get("lastid")], int).tolist()
            settings = {item.get("key"): item.get("value") for item in volume.find("metadata")}
            unnamed = "ParameterModifier" if settings.get("modifier") == "1" else ""
            role = _ROLES.get(settings.get("volume_type", unnamed), Role.HELPER)
            volumes.append((slice(first, last + 1), role))
        gaps = []
        for rows, _ in sorted(volumes, key=lambda volume: volume[0].start):
            if not end <= rows.start <= rows.stop <= triangle_count:
                raise InputError(f"The project's volumes do not fit the triangles of object {object_id}.")
            gaps.append(slice(end, rows.start))
            end = rows.stop
        gaps.append(slice(end, triangle_count))
        return volumes + [(gap, Role.MATERIAL) for gap in gaps if gap.start < gap.stop]

    def of_components(self, object_id: str, component_ids: list[str]) -> list[Role | None]:
        """Bambu Studio and OrcaSlicer list an object's components. One mesh may be there in two roles."""
        listed: dict[str, deque[Role]] = defaultdict(deque)
        for part in self._bambu.get(object_id, Element("")).find("part"):
            listed[part.get("id")].append(_ROLES.get(part.get("subtype"), Role.HELPER))
        return [listed[name].popleft() if listed[name] else None for name in component_ids]


def is_material(object_: Element) -> bool:
    """What an object says of itself, where no project lists it."""
    settings = object_.find("metadatagroup", "metadata")
    is_helper = any(item.get("name") in _CURA_HELPERS and item.text.lower() == "true" for item in settings)
    return object_.get("type").lower() != "other" and not is_helper


def _objects(package: Package, name: str) -> dict[str, Element]:
    found = package.parse(name).find("config", "object") if name in package else ()
    return {object_.get("id"): object_ for object_ in found}
