"""A 3MF's archive, and the XML parts in it."""

import zipfile
from collections import Counter

from app.readers.archive import Archive, part_name
from app.readers.input_file import InputFile, quoted
from app.readers.markup import Element, XmlParser
from app.readers.threemf.markup import PartParser
from gpu_pipeline import InputError

_USUAL_ROOT = "3D/3dmodel.model"


class Package(Archive):
    def __init__(self, file: InputFile) -> None:
        if not (file.head().startswith(b"PK") or zipfile.is_zipfile(file.stream)):
            raise InputError("It is not a 3MF file: it is not a ZIP archive.")
        super().__init__(file)
        self._totals: Counter[str] = Counter()

    def has_gcode(self) -> bool:
        return any(name.endswith(".gcode") for name in self)

    def root_name(self) -> str:
        links = (
            self.parse("_rels/.rels").find("relationships", "relationship") if "_rels/.rels" in self else ()
        )
        targets = (link.get("Target") for link in links if link.get("Type").endswith("/3dmodel"))
        return part_name(next(targets, _USUAL_ROOT))

    def parse(self, name: str, parser: XmlParser | None = None) -> Element:
        blocks = self.blocks(name)
        try:
            return (parser or PartParser(self._totals)).parse(blocks)
        except InputError as error:
            raise InputError(f"Part {quoted(name)}: {error}") from error
