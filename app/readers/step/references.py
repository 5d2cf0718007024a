"""A STEP file's products: which are its outermost, and which lie in other files."""

from collections import defaultdict
from typing import NamedTuple

from app.readers.step.statements import Entity, Statements

STEP_ENDINGS = (".step", ".stp", ".p21")
USE = b"NEXT_ASSEMBLY_USAGE_OCCURRENCE"
_REFERENCE = b"APPLIED_DOCUMENT_REFERENCE"
_DOCUMENTED = b"PRODUCT_DEFINITION_WITH_ASSOCIATED_DOCUMENTS"


class Product(NamedTuple):
    """The entity numbers of a product's definition and of its shape."""

    definition: int
    shape: int


def outermost_products(statements: Statements) -> list[Product]:
    used, shapes = {use.link(4) for use in statements.of_kind(USE)}, _shapes(statements)
    numbers = (product.number for product in statements.of_kind(b"PRODUCT_DEFINITION", _DOCUMENTED))
    return [Product(number, shapes[number]) for number in numbers if number in shapes and number not in used]


def take_references(statements: Statements) -> dict[Product, list[str]]:
    """The products that lie in other files, and the names that each file goes by.

    Their references are removed, since OpenCASCADE makes an empty part of each and complains of it.
    """
    external = _external_products(statements)
    numbers = {product.definition for product in external}
    for reference in statements.of_kind(_REFERENCE):
        if numbers.intersection(reference.links(2)):
            statements.replace(Entity(reference.number, b"DOCUMENT_TYPE", [b"''"]))
    for product in statements.of_kind(_DOCUMENTED):
        if product.number in numbers:
            statements.replace(Entity(product.number, b"PRODUCT_DEFINITION", product.parameters[:4]))
    return external


def _external_products(statements: Statements) -> dict[Product, list[str]]:
    """The products that name a file and have no shape. For one with a shape, the file is an attachment."""
    if not (names := _file_names(statements)):
        return {}
    documents: dict[int, list[int]] = defaultdict(list)
    # A reference may name a managed document, which stands for a version of a product that lists the files.
    version_of = {one.link(2): one.link(3) for one in statements.of_kind(b"DOCUMENT_PRODUCT_EQUIVALENCE")}
    managed: dict[int, list[int]] = {version: [] for version in version_of.values()}
    for product in statements.of_kind(_DOCUMENTED):
        if product.link(2) in managed:
            managed[product.link(2)] += product.links(4)
        else:
            documents[product.number] += product.links(4)
    for reference in statements.of_kind(_REFERENCE):
        files = managed.get(version_of.get(reference.link(0), -1), reference.links(0))
        for number in reference.links(2):
            documents[number] += files
    filled, shapes = _products_with_content(statements), _shapes(statements)
    found = {
        number: [name for file in files for name in names.get(file, ())]
        for number, files in documents.items()
        if number not in filled and statements[number].kind in (b"PRODUCT_DEFINITION", _DOCUMENTED)
    }
    return {
        Product(number, shapes.get(number, 0)): spellings for number, spellings in found.items() if spellings
    }


def _shapes(statements: Statements) -> dict[int, int]:
    """Each product's representation."""
    definitions = statements.of_kind(b"SHAPE_DEFINITION_REPRESENTATION")
    return {statements[definition.link(0)].link(2): definition.link(1) for definition in definitions}


def _products_with_content(statements: Statements) -> set[int]:
    filled = {use.link(3) for use in statements.of_kind(USE)}
    placing = {one.link(0) for one in statements.of_kind(b"CONTEXT_DEPENDENT_SHAPE_REPRESENTATION")}
    related: dict[int, list[int]] = defaultdict(list)
    for relation in statements.of_kind(b"SHAPE_REPRESENTATION_RELATIONSHIP"):
        if relation.number not in placing:
            related[relation.link(2)].append(relation.link(3))
            related[relation.link(3)].append(relation.link(2))
    for definition in statements.of_kind(b"SHAPE_DEFINITION_REPRESENTATION"):
        shapes = [definition.link(1), *related[definition.link(1)]]
        items = (item for shape in shapes for item in statements[shape].links(1))
        if any(statements[item].kind != b"AXIS2_PLACEMENT_3D" for item in items):
            filled.add(statements[definition.link(0)].link(2))
    return filled


def _file_names(statements: Statements) -> dict[int, list[str]]:
    """The names that each document's file may have, the likeliest first."""
    names: dict[int, list[str]] = defaultdict(list)
    sources = {source.number: source.string(0) for source in statements.of_kind(b"EXTERNAL_SOURCE")}
    for location in statements.of_kind(b"APPLIED_EXTERNAL_IDENTIFICATION_ASSIGNMENT"):
        # The source is either the file's folder or the file itself.
        name, source = location.string(0), sources.get(location.link(2), "")
        is_folder = source and name and not source.lower().endswith(STEP_ENDINGS)
        for number in location.links(3):
            names[number] += [f"{source}/{name}", name] if is_folder else [name, source]
    for document in statements.of_kind(b"DOCUMENT_FILE"):
        names[document.number] += [document.string(0), document.string(1)]
    for document in statements.of_kind(b"DOCUMENT"):
        # Most of these are specifications, not files.
        spellings = (document.string(1), document.string(0))
        names[document.number] += [name for name in spellings if name.lower().endswith(STEP_ENDINGS)]
    return {number: [name for name in spellings if name] for number, spellings in names.items()}
