"""The ranges of height in a project of PrusaSlicer, Bambu Studio or OrcaSlicer, which share one form."""

from collections.abc import Iterator

from app.plate.layer_heights import Ranges
from app.readers.layer_heights import stored_ranges
from app.readers.markup import Element
from app.readers.threemf.package import Package
from gpu_pipeline import InputError

PARTS = ("Metadata/Prusa_Slicer_layer_config_ranges.xml", "Metadata/layer_config_ranges.xml")


def ranges_by_object(package: Package, object_ids: list[str]) -> dict[str, Ranges]:
    """`object_ids` are in the order of the build. The part counts them from 1, whatever their ids are."""
    by_number = {str(number): one for number, one in enumerate(dict.fromkeys(object_ids), 1)}
    return {
        by_number[object_.get("id")]: stored_ranges(_spellings(object_))
        for object_ in _objects(package)
        if object_.get("id") in by_number
    }


def _objects(package: Package) -> Iterator[Element]:
    for name in PARTS:
        try:
            yield from package.parse(name).find("objects", "object") if name in package else ()
        except InputError:
            continue  # The model is whole without them, and its note says that some heights are not followed.


def _spellings(object_: Element) -> Iterator[tuple[str, str, str]]:
    for one in object_.find("range"):
        for option in one.find("option"):
            if option.get("opt_key") == "layer_height":
                yield one.get("min_z"), one.get("max_z"), option.text
