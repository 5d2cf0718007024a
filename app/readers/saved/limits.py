"""A project is held to the limits of any model: before its meshes are read, and before it is written."""

from collections.abc import Iterator, Sequence

from app.readers.input_file import require_bytes_within
from app.readers.saved.manifest import Manifest, Source, StoredAssembly, StoredSolid, damaged
from app.readers.saved.meshes import stored_bytes
from app.readers.scene import MAX_CARVED_OBJECTS, MAX_DEPTH
from app.readers.slicer_project import MAX_OBJECTS
from app.readers.triangles import require_triangles_within, require_vertices_within
from gpu_pipeline import toolkit

# A body and a negative for each carved object, beside the plain ones.
_MOST_MESHES = MAX_OBJECTS + 2 * MAX_CARVED_OBJECTS
# Components may nest MAX_DEPTH deep, inside their object, inside the assembly of the whole file.
_DEEPEST = MAX_DEPTH + 2


def require_within_limits(manifest: Manifest) -> None:
    meshes, sources = manifest.meshes, manifest.sources
    _require_meshes_within(manifest, [range(len(meshes))])
    toolkit.require_within(len(manifest.models), MAX_OBJECTS, "models")
    toolkit.require_within(sum(len(model.parts) for model in manifest.models), MAX_OBJECTS, "parts")
    toolkit.require_within(sum(len(source.objects) for source in sources), MAX_OBJECTS, "objects")
    require_bytes_within(sum(map(stored_bytes, meshes)), "The meshes take")

    # Objects may share a mesh and parts an object, but each gets a copy.
    used = [_meshes_by_object(source, len(meshes)) for source in sources]
    _require_meshes_within(manifest, [numbers for of_source in used for numbers in of_source.values()])
    of_parts = [
        used[model.source].get(part.object_name, [])
        for model in manifest.models
        if isinstance(model.source, int) and model.source < len(used)
        for part in model.parts
    ]
    _require_meshes_within(manifest, of_parts)


def _require_meshes_within(manifest: Manifest, groups: Sequence[Sequence[int]]) -> None:
    """`groups` hold numbers of meshes. A mesh counts each time that it is named."""
    toolkit.require_within(sum(map(len, groups)), _MOST_MESHES, "meshes")
    meshes = [manifest.meshes[number] for numbers in groups for number in numbers]
    require_triangles_within(sum(mesh.faces for mesh in meshes))
    require_vertices_within(sum(mesh.vertices for mesh in meshes))


def _meshes_by_object(source: Source, count: int) -> dict[str, list[int]]:
    found = {one.name: list(_meshes_in(one.solid, count, 0)) for one in source.objects}
    if len(found) < len(source.objects):
        raise damaged("two objects of a file have one name")
    return found


def _meshes_in(solid: StoredSolid, count: int, depth: int) -> Iterator[int]:
    if isinstance(solid, StoredAssembly):
        toolkit.require_within(depth + 1, _DEEPEST, "levels of nesting")
        for part in (*solid.bodies, *solid.negatives):
            yield from _meshes_in(part, count, depth + 1)
    elif solid >= count:
        raise damaged(f"there is no mesh {solid}")
    else:
        yield solid
