"""3MF: one object that has both the mesh and, by the slice extension, the layers; or meshes alone."""

import zipfile
from collections.abc import Iterable, Iterator, Sequence
from typing import IO

import numpy as np

from app.writers.content import Content, plain_number
from app.writers.deflating import write_deflated
from app.writers.text import Rows, Text, encoded
from gpu_pipeline import Assembly, CancelToken, InputError, Mesh

_LONGEST_ROW = 128
_MODEL_PART = "3D/3dmodel.model"
_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_CORE = "http://schemas.microsoft.com/3dmanufacturing/core/2015/02"
_APPLICATION = '<metadata name="Application">Layerscope</metadata>\n'
_CONTENT_TYPES = f"""{_DECLARATION}\
<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="model" ContentType="application/vnd.ms-package.3dmanufacturing-3dmodel+xml"/>
</Types>
"""
_RELATIONSHIPS = f"""{_DECLARATION}\
<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">
<Relationship Id="rel0" Target="/{_MODEL_PART}" \
Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/>
</Relationships>
"""


def write(stream: IO[bytes], content: Content) -> None:
    """Written here because lib3mf holds every slice in memory, and has no wheel for some platforms."""
    if content.model is None:
        raise InputError("A 3MF file holds the mesh beside its layers, so the export needs the model.")
    rows = len(content.stack.points) + len(content.indices) + _row_count(Assembly([content.model]).meshes())
    _write_package(stream, _model(content, content.model), rows, content.cancel)


def write_finished(stream: IO[bytes], content: Content) -> None:
    """One object, or other slicers would part the supports from the model."""
    assert isinstance(content.model, Mesh)
    write_meshes(stream, [content.model], content.cancel)


def write_meshes(stream: IO[bytes], meshes: Sequence[Mesh], cancel: CancelToken) -> None:
    """Writes an object for each mesh. trimesh's own writer needs lxml, and cannot be cancelled."""

    def model() -> Text:
        numbers = range(1, len(meshes) + 1)
        yield f'{_DECLARATION}<model unit="millimeter" xmlns="{_CORE}">\n{_APPLICATION}<resources>\n'
        for number, mesh in zip(numbers, meshes, strict=True):
            yield f'<object id="{number}" type="model">\n'
            yield from _mesh(mesh)
            yield "</object>\n"
        items = "".join(f'<item objectid="{number}"/>' for number in numbers)
        yield f"</resources>\n<build>{items}</build>\n</model>\n"

    _write_package(stream, model(), _row_count(meshes), cancel)


def _write_package(stream: IO[bytes], model: Text, rows: int, cancel: CancelToken) -> None:
    # ZIP64 must be chosen before writing, and only if needed, since some 3MF readers do not know it.
    may_need_zip64 = rows * _LONGEST_ROW > zipfile.ZIP64_LIMIT

    def blocks() -> Iterator[bytes]:
        for block in encoded(model):
            cancel.raise_if_cancelled()
            yield block

    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("[Content_Types].xml", _CONTENT_TYPES)
        package.writestr("_rels/.rels", _RELATIONSHIPS)
        write_deflated(package, _MODEL_PART, blocks(), zip64=may_need_zip64)


def _model(content: Content, model: Mesh | Assembly) -> Text:
    from app.writers.three_mf_mesh import mesh_for  # Slow to import.

    mesh, layers_follow_mesh = mesh_for(content, model)
    # A reader that knows no slices would print the mesh. Where that is something else, it must refuse.
    resolution, required = ("fullres", "") if layers_follow_mesh else ("lowres", ' requiredextensions="s"')
    yield (
        f'{_DECLARATION}<model unit="millimeter" xml:lang="en-US"{required} '
        f'xmlns="{_CORE}" '
        'xmlns:s="http://schemas.microsoft.com/3dmanufacturing/slice/2015/07">\n'
        f"{_APPLICATION}<resources>\n"
        f'<s:slicestack id="1" zbottom="{plain_number(content.bottom)}">\n'
    )
    yield from _slices(content)
    yield "</s:slicestack>\n"
    yield f'<object id="2" type="model" s:slicestackid="1" s:meshresolution="{resolution}">\n'
    yield from _mesh(mesh)
    yield '</object>\n</resources>\n<build><item objectid="2"/></build>\n</model>\n'


def _slices(content: Content) -> Text:
    vertex = f'<s:vertex x="{content.number_format}" y="{content.number_format}"/>\n'
    for layer, closed in content.closed_layers():
        yield f'<s:slice ztop="{plain_number(layer.top)}">\n'
        rings = [ring for one in closed for ring in (one.outer, *one.holes)] if closed else layer.rings
        if rings:
            yield "<s:vertices>\n"
            yield Rows(vertex, np.concatenate(rings))
            yield "</s:vertices>\n"
        start = 0
        for ring in rings:
            ends = np.arange(start + 1, start + len(ring) + 1)
            ends[-1] = start
            yield f'<s:polygon startv="{start}">\n'
            yield Rows('<s:segment v2="%d"/>\n', ends[:, None])
            yield "</s:polygon>\n"
            start += len(ring)
        yield "</s:slice>\n"


def _mesh(mesh: Mesh) -> Text:
    """3MF refuses a triangle that names a vertex twice."""
    faces = mesh.faces
    yield "<mesh>\n<vertices>\n"
    yield Rows('<vertex x="%.12g" y="%.12g" z="%.12g"/>\n', mesh.vertices)
    yield "</vertices>\n<triangles>\n"
    yield Rows('<triangle v1="%d" v2="%d" v3="%d"/>\n', faces[(faces != np.roll(faces, 1, 1)).all(axis=1)])
    yield "</triangles>\n</mesh>\n"


def _row_count(meshes: Iterable[Mesh]) -> int:
    return sum(len(mesh.vertices) + len(mesh.faces) for mesh in meshes)
