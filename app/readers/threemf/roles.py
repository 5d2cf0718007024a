"""The roles that a 3MF gives its objects, their components and their ranges of triangles."""

from collections import defaultdict, deque

from app.readers.markup import Element, numbers
from app.readers.threemf.slicer_files import SlicerFiles, settings_of
from app.readers.volumes import Role, prusa_role
from gpu_pipeline import InputError

_BAMBU_ROLES = {"": Role.MATERIAL, "normal_part": Role.MATERIAL, "negative_part": Role.NEGATIVE}
_TYPE_ROLES = {"other": Role.HELPER, "support": Role.SUPPORT, "solidsupport": Role.SUPPORT}
_CURA_ROLES = {
    "cura:anti_overhang_mesh": Role.HELPER,
    "cura:cutting_mesh": Role.HELPER,
    "cura:infill_mesh": Role.HELPER,
    "cura:support_mesh": Role.SUPPORT,
}


class Roles:
    """For the objects of the root part."""

    def __init__(self, files: SlicerFiles) -> None:
        self._prusa, self._bambu = files.prusa_objects, files.bambu_objects

    def of_triangles(self, object_id: str, triangle_count: int) -> list[tuple[slice, Role]]:
        """PrusaSlicer keeps an object's volumes as ranges of one mesh."""
        volumes = []
        end = 0
        for volume in self._prusa.get(object_id, Element("")).find("volume"):
            first, last = numbers([volume.get("firstid"), volume.get("lastid")], int).tolist()
            volumes.append((slice(first, last + 1), prusa_role(settings_of(volume))))
        gaps = []
        for rows, _ in sorted(volumes, key=lambda volume: volume[0].start):
            if not end <= rows.start <= rows.stop <= triangle_count:
                raise InputError(f"The project's volumes do not fit the triangles of object {object_id}.")
            gaps.append(slice(end, rows.start))
            end = rows.stop
        gaps.append(slice(end, triangle_count))
        return [(gap, Role.MATERIAL) for gap in gaps if gap.start < gap.stop] + volumes

    def of_components(self, object_id: str, component_ids: list[str]) -> list[Role | None]:
        """Bambu Studio and OrcaSlicer list an object's components. One mesh may be there in two roles."""
        listed: dict[str, deque[Role]] = defaultdict(deque)
        for part in self._bambu.get(object_id, Element("")).find("part"):
            listed[part.get("id")].append(_BAMBU_ROLES.get(part.get("subtype"), Role.HELPER))
        return [listed[name].popleft() if listed[name] else None for name in component_ids]


def own_role(object_: Element) -> Role:
    """What an object says of itself, where no project lists it."""
    for item in object_.find("metadatagroup", "metadata"):
        if item.get("name") in _CURA_ROLES and item.text.lower() == "true":
            return _CURA_ROLES[item.get("name")]
    return _TYPE_ROLES.get(object_.get("type").lower(), Role.MATERIAL)
