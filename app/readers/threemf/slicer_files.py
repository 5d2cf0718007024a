"""What slicers add to a 3MF: names, plates and settings."""

import re
from collections import Counter

from app.plate.layer_heights import LayerHeights, ObjectRanges
from app.plate.model import NO_PLATE
from app.readers.layer_heights import (
    bambu_heights,
    ini_settings,
    prusa_heights,
    stored_heights,
    with_exceptions,
)
from app.readers.markup import Element
from app.readers.slicer_project import tidy_name
from app.readers.threemf import ranges
from app.readers.threemf.package import Package

_PRUSA_OBJECTS = "Metadata/Slic3r_PE_model.config"
_BAMBU_OBJECTS = "Metadata/model_settings.config"
_PRUSA_SETTINGS = "Metadata/Slic3r_PE.config"
_BAMBU_SETTINGS = "Metadata/project_settings.config"
_PROFILES = ("Metadata/Slic3r_PE_layer_heights_profile.txt", "Metadata/layer_heights_profile.txt")
_RANGE_HEIGHT = re.compile(r'opt_key="layer_height">([^<]*)')
_SLICERS = re.compile(r"slic3r|(prusa|super|orca) ?slicer|bambu ?studio|\bcura\b", re.IGNORECASE)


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
        plates = list(bambu.find("config", "plate"))
        self._plate_of = {
            (instance.get("object_id", ""), instance.get("instance_id", "0")): number
            for number, plate in enumerate(plates, 1)
            for instance in map(settings_of, plate.find("model_instance"))
        }
        self.plate_names = [tidy_name(settings_of(plate).get("plater_name", "")) for plate in plates]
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
        listed = self.prusa_objects.get(object_id) or self.bambu_objects.get(object_id)
        return settings_of(listed).get("name", "") if listed else ""

    def plates_of(self, items: list[Element]) -> list[int]:
        """For every item of the build, printable or not: an instance is known by its place among them."""
        seen: Counter[str] = Counter()
        plates = []
        for object_id in (item.get("objectid") for item in items):
            plates.append(self._plate_of.get((object_id, str(seen[object_id])), NO_PLATE))
            seen[object_id] += 1
        return plates if any(plates) else [1] * len(items)

    def layer_heights(self, object_ids: list[str], printed: list[tuple[str, int]]) -> LayerHeights | None:
        """`object_ids` are of every item of the build, and `printed` has those that count, with plates."""
        text = self._package.text
        heights = bambu_heights(text(_BAMBU_SETTINGS)) or prusa_heights(text(_PRUSA_SETTINGS))
        objects = (*self.prusa_objects.values(), *self.bambu_objects.values())
        own = [settings_of(object_).get("layer_height", "") for object_ in objects]
        if not (by_object := ranges.ranges_by_object(self._package, object_ids)):
            own += [height for name in ranges.PARTS for height in _RANGE_HEIGHT.findall(text(name))]
        of_objects = [ObjectRanges(plate, by_object.get(one, ())) for one, plate in dict.fromkeys(printed)]
        has_profile = any(text(name).strip() for name in _PROFILES)
        return with_exceptions(heights or self._cura_heights(), own, has_profile, of_objects)

    def _cura_heights(self) -> LayerHeights | None:
        """Cura's printer lists its profiles by number, and the first that has a setting decides it."""
        stack = ini_settings(self._package.text(self._cura_stack))
        settings: dict[str, str] = {}
        for profile in dict.fromkeys(name for number, name in stack.items() if number.isdigit()):
            settings = ini_settings(self._package.text(f"Cura/{profile}.inst.cfg")) | settings
        return stored_heights(settings, "layer_height_0")


def settings_of(element: Element) -> dict[str, str]:
    return {item.get("key"): item.get("value") for item in element.find("metadata")}
