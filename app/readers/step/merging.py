"""Makes one file of an assembly and its parts' files, since cascadio reads only the file it is given."""

import codecs
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import BinaryIO

from app.readers.input_file import InputFile, checked_size, cut_off, quoted, require_bytes_within, some_quoted
from app.readers.scene import MAX_DEPTH
from app.readers.step.cones import without_round_off
from app.readers.step.references import STEP_ENDINGS, USE, Product, outermost_products, take_references
from app.readers.step.statements import LINK, Statements
from app.readers.text import decoded_blocks
from gpu_pipeline import InputError

_START, _END = b"ISO-10303-21", b"END-ISO-10303-21"
# With these gone no text is a path, so no version of OpenCASCADE can follow a reference out of its folder.
_NO_PATHS = bytes.maketrans(b"/\\:", b"___")
_MISSING = "no such file is in the model's folder or below, and no other folder is read"
_CYCLE = "the files contain each other in a cycle"


class Merger:
    """A product that lies in another file becomes an assembly of that file's outermost products."""

    def __init__(self, file: InputFile, target: BinaryIO) -> None:
        self._file, self._target = file, target
        self._folder = _PartFinder(file)
        self._products: dict[Path, list[Product]] = {}
        self._open: list[Path] = [file.path.resolve()]
        self._bytes = file.size
        self._highest = 0
        self._left_out: dict[str, list[str]] = defaultdict(list)

    def write(self) -> None:
        statements = _statements(self._file)
        external = take_references(statements)
        self._highest = statements.highest
        for statement in (*statements.head, *statements.entities):
            self._write(statement)
        self._write_parts(external, self._folder.home, lambda number: number)
        for statement in statements.tail:
            self._write(statement)
        for cause, names in self._left_out.items():
            self._file.warn(f"Left out what lies in {some_quoted(list(dict.fromkeys(names)))}: {cause}.")

    def _write(self, statement: bytes) -> None:
        self._file.cancel.raise_if_cancelled()
        self._target.write(without_round_off(statement).translate(_NO_PATHS))

    def _write_parts(
        self, external: dict[Product, list[str]], start: Path, renumbered: Callable[[int], int]
    ) -> None:
        for product, names in external.items():
            self._file.cancel.raise_if_cancelled()
            # A product may have a drawing or the CAD program's own file as well.
            names = [name for name in names if name.lower().endswith(STEP_ENDINGS)] or names
            path = self._folder.locate(start, names)
            if path is None or path in self._open:
                self._left_out[_CYCLE if path else _MISSING].append(names[0])
                continue
            if path not in self._products:
                self._products[path] = self._write_part(path)
            for inner in self._products[path]:
                shape = renumbered(product.shape) if product.shape else inner.shape
                self._write_use(Product(renumbered(product.definition), shape), inner)

    def _write_use(self, outer: Product, inner: Product) -> None:
        """Places `inner` at the origin of `outer`."""

        def add(entity: bytes) -> bytes:
            self._highest += 1
            self._write(b"\n#%d=%b;" % (self._highest, entity))
            return b"#%d" % self._highest

        axes = add(b"AXIS2_PLACEMENT_3D('',%b,$,$)" % add(b"CARTESIAN_POINT('',(0.,0.,0.))"))
        move = add(b"ITEM_DEFINED_TRANSFORMATION('','',%b,%b)" % (axes, axes))
        relation = add(
            b"(REPRESENTATION_RELATIONSHIP('','',#%d,#%d)REPRESENTATION_RELATIONSHIP_WITH_TRANSFORMATION(%b)"
            b"SHAPE_REPRESENTATION_RELATIONSHIP())" % (inner.shape, outer.shape, move)
        )
        use = add(b"%b('','','',#%d,#%d,$)" % (USE, outer.definition, inner.definition))
        shape = add(b"PRODUCT_DEFINITION_SHAPE('','',%b)" % use)
        add(b"CONTEXT_DEPENDENT_SHAPE_REPRESENTATION(%b,%b)" % (relation, shape))

    def _write_part(self, path: Path) -> list[Product]:
        """Appends a part's file with its entities renumbered, and returns its outermost products."""
        if len(self._open) > MAX_DEPTH:
            raise InputError(f"Its files are nested deeper than the limit of {MAX_DEPTH}.")
        self._bytes += path.stat().st_size
        require_bytes_within(self._bytes, "Its files together hold")
        try:
            with path.open("rb") as stream:
                file = replace(self._file, path=path, stream=stream, size=checked_size(path))
                require_step(file)
                statements = _statements(file)
            if not (products := outermost_products(statements)):
                raise InputError("It holds no product.")
        except (InputError, OSError) as error:
            self._file.warn(f"Left out what lies in {quoted(path.name)}: {error}")
            return []
        external = take_references(statements)
        first = self._highest + 1
        self._highest += len(statements.entities) + 1

        def renumbered(number: int) -> int:
            """The entity's number in the merged file. A link that led nowhere gets an unused number."""
            return first + statements.places.get(number, len(statements.entities))

        def relinked(link: re.Match[bytes]) -> bytes:
            return b"#%d" % renumbered(int(link[1]))

        for statement in statements.entities:
            self._write(LINK.sub(relinked, statement))
        self._open.append(path)
        self._write_parts(external, path.parent, renumbered)
        self._open.pop()
        return [Product(*map(renumbered, product)) for product in products]


def require_step(file: InputFile) -> None:
    if _START not in next(decoded_blocks(file), b"").upper():
        raise InputError("It is not a STEP file: it does not start with ISO-10303-21.")


def _statements(file: InputFile) -> Statements:
    """Refuses a file that is cut off, which OpenCASCADE would read without complaint."""
    blocks, tail, ended = [], b"", False
    for block in decoded_blocks(file):
        file.cancel.raise_if_cancelled()
        blocks.append(block.removeprefix(codecs.BOM_UTF8))
        text = tail + block.upper()
        tail, ended = text[-len(_END) :], ended or _END in text
    if not ended:
        raise cut_off(f"it has no {_END.decode()}")
    return Statements(b"".join(blocks), file.cancel)


class _PartFinder:
    """Finds the files of an assembly's parts, in the assembly's own folder or below and nowhere else."""

    def __init__(self, file: InputFile) -> None:
        self._file = file
        self.home = file.path.parent.resolve()

    def locate(self, start: Path, names: list[str]) -> Path | None:
        """`start` is the folder of the file that gives these names to one part."""
        paths = [PureWindowsPath(name) for name in names]
        for path in paths:
            if not path.anchor and (found := self._below_home(start, path.as_posix())):
                return found
        # Exporters write the folder that the files were in, and the files are then passed on together.
        for path in paths:
            if found := self._below_home(start, path.name):
                self._file.warn(
                    "Some parts are named in other folders. "
                    "The files of the same names beside the assembly were read instead."
                )
                return found
        return None

    def _below_home(self, start: Path, relative: str) -> Path | None:
        """Goes only through what each folder lists, in any letter case, and by no link that leads out."""
        path = self.home
        try:
            for name in posixpath.normpath(f"{start.relative_to(path).as_posix()}/{relative}").split("/"):
                alike = sorted(entry for entry in path.iterdir() if entry.name.casefold() == name.casefold())
                if not alike:
                    return None
                path = next((entry for entry in alike if entry.name == name), alike[0]).resolve()
                if not path.is_relative_to(self.home):
                    return None
            return path if path.is_file() else None
        # A loop of links raises RuntimeError.
        except (OSError, RuntimeError):
            return None
