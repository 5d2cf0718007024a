"""glTF 2, as JSON or as GLB."""

from functools import cached_property
from itertools import takewhile

import numpy as np

from app.mending.faces import Array, RawMesh
from app.readers.gltf.asset import Asset, Json, compressed
from app.readers.input_file import InputFile, quoted
from app.readers.scene import MAX_DEPTH, Instances, Node, Nodes
from app.readers.triangles import (
    require_indices_within,
    require_triangles_within,
    require_vertices_within,
    stacked,
    strip_faces,
)
from gpu_pipeline import InputError

_METRES_Y_UP = np.array([[1000, 0, 0, 0], [0, 0, -1000, 0], [0, 1000, 0, 0], [0, 0, 0, 1]], float)
_POINTS, _TRIANGLES, _STRIP, _FAN = 0, 4, 5, 6
_INSTANCING = "EXT_mesh_gpu_instancing"
# Extensions that are read, or that leave the shape alone, or that are refused by name when they are met.
_KNOWN_EXTENSIONS = ("material", "texture", "light", "quantization", "instancing", "draco", "meshopt")


def read_gltf(file: InputFile) -> Node:
    return Node(None, [Instances(read_scene(file), _METRES_Y_UP[None])])


def read_scene(file: InputFile) -> Node:
    """The default scene, in the file's own units and axes."""
    try:
        return _GltfReader(file).read()
    except InputError:
        raise
    # A JSON value of the wrong type raises one of these.
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        problem = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise InputError(f"It is not valid glTF: {problem}.") from error


class _GltfReader:
    def __init__(self, file: InputFile) -> None:
        self._file = file
        self._asset = Asset(file)
        self._nodes = Nodes(self._build_node)
        self._meshes: dict[tuple[int, tuple[float, ...]], Node] = {}
        self._posed: list[Instances] = []
        """Meshes with a skeleton. Their joints place them in the scene, and their own nodes do not."""
        self._triangles_read = 0
        self._vertices_read = 0

    def read(self) -> Node:
        json = self._asset.json
        for name in json.get("extensionsRequired", ()):
            if not any(known in name for known in _KNOWN_EXTENSIONS):
                self._file.warn(f"The file needs the glTF extension {quoted(name)}, which is not read.")
        if scenes := json.get("scenes"):
            if len(scenes) > 1:
                self._file.warn(f"The file has {len(scenes):,} scenes. Only its default scene was read.")
            roots = self._asset.item("scenes", json.get("scene", 0)).get("nodes", ())
        elif nodes := json.get("nodes"):
            children = {child for node in nodes for child in node.get("children", ())}
            # No root means that the nodes form a cycle. Starting at the first one gets it reported.
            roots = [index for index in range(len(nodes)) if index not in children] or [0]
        else:
            return Node(None, [Instances(self._mesh(index)) for index in range(len(json.get("meshes", ())))])
        placed = [self._place(index) for index in roots]
        return Node(None, placed + self._posed)

    def _place(self, index: int) -> Instances:
        self._file.cancel.raise_if_cancelled()
        matrix = _matrix_of(self._asset.item("nodes", index))
        return Instances(self._nodes[index], matrix)

    def _build_node(self, index: int) -> Node:
        node = self._asset.item("nodes", index)
        children = [self._place(child) for child in node.get("children", ())]
        if "mesh" in node and "skin" in node:
            joints = self._joints(self._asset.item("skins", node["skin"]))
            self._posed.append(Instances(self._mesh(node["mesh"], node.get("weights"), joints)))
        elif "mesh" in node:
            mesh = self._mesh(node["mesh"], node.get("weights"))
            children.insert(0, Instances(mesh, self._instances(node, mesh.triangle_count)))
        return Node(None, children)

    @cached_property
    def _parents(self) -> dict[int, int]:
        nodes = enumerate(self._asset.json["nodes"])
        return {child: index for index, node in nodes for child in node.get("children", ())}

    def _joints(self, skin: Json) -> Array:
        """(n, 4, 4): for each joint, from the mesh as it was modelled to the scene."""
        joints = np.array([self._in_scene(joint) for joint in skin["joints"]])
        if "inverseBindMatrices" not in skin:
            return joints
        inverses = self._asset.array(skin["inverseBindMatrices"], "MAT4")[: len(joints)]
        return joints @ inverses.reshape(len(joints), 4, 4).transpose(0, 2, 1)

    def _in_scene(self, index: int) -> Array:
        self._file.cancel.raise_if_cancelled()
        matrix = np.eye(4)
        for _ in range(MAX_DEPTH + 1):
            matrix = _matrix_of(self._asset.item("nodes", index))[0] @ matrix
            if index not in self._parents:
                return matrix
            index = self._parents[index]
        raise InputError(f"A skeleton is nested deeper than the limit of {MAX_DEPTH}.")

    def _instances(self, node: Json, triangles_each: int) -> Array:
        attributes = node.get("extensions", {}).get(_INSTANCING, {}).get("attributes", {})
        kinds = {"TRANSLATION": "VEC3", "ROTATION": "VEC4", "SCALE": "VEC3"}
        used = {name: attributes[name] for name in kinds if name in attributes and triangles_each}
        count = max(map(self._asset.count, used.values()), default=1)
        if used:
            self._count_triangles((count - 1) * triangles_each)
        parts = {name.lower(): self._asset.array(index, kinds[name]) for name, index in used.items()}
        return _composed(count, **parts)

    def _mesh(self, index: int, weights: list[float] | None = None, joints: Array | None = None) -> Node:
        mesh = self._asset.item("meshes", index)
        key = index, tuple(weights or mesh.get("weights", ()))
        known = self._meshes if joints is None else {}
        if key not in known:
            triangles = self._read_primitives(mesh["primitives"], key[1], joints)
            known[key] = Node(triangles, name=str(mesh.get("name", "")))
        return known[key]

    def _read_primitives(
        self, primitives: list[Json], weights: tuple[float, ...], joints: Array | None
    ) -> RawMesh:
        """Joins the primitives into one mesh, because a shell is often split among them by material."""
        vertices: list[Array] = []
        faces = []
        first_vertices: dict[object, int] = {}
        vertex_count = 0
        for primitive in primitives:
            self._file.cancel.raise_if_cancelled()
            mode = primitive.get("mode", _TRIANGLES)
            if mode not in (_TRIANGLES, _STRIP, _FAN):
                self._file.leave_out("point clouds" if mode == _POINTS else "lines")
                continue
            if (position := primitive["attributes"].get("POSITION")) is None:
                self._file.leave_out("meshes without positions")
                continue
            is_draco = "KHR_draco_mesh_compression" in primitive.get("extensions", ())
            if is_draco and "bufferView" not in self._asset.item("accessors", position):
                raise compressed("Draco")
            own_faces = self._faces(primitive, mode, self._asset.count(position))
            targets = zip(primitive.get("targets", ()), weights, strict=False)
            morphs = tuple(
                (target["POSITION"], weight) for target, weight in targets if "POSITION" in target and weight
            )
            influences = () if joints is None else _influences(primitive["attributes"])
            if (key := (position, morphs, influences)) not in first_vertices:
                first_vertices[key] = vertex_count
                points = self._positions(position, morphs)
                vertices.append(points if joints is None else self._pose(points, joints, influences))
                vertex_count += len(vertices[-1])
            first = first_vertices[key]
            faces.append(own_faces + np.uint32(first) if first else own_faces)
        return RawMesh(stacked(vertices, 3), stacked(faces, 3))

    def _positions(self, accessor: int, morphs: tuple[tuple[int, float], ...]) -> Array:
        self._vertices_read += self._asset.count(accessor)
        require_vertices_within(self._vertices_read)
        positions = self._asset.array(accessor, "VEC3")
        for target, weight in morphs:
            positions = positions + self._asset.array(target, "VEC3") * np.float64(weight)
        return positions

    def _pose(self, points: Array, joints: Array, influences: tuple[tuple[int, int], ...]) -> Array:
        """Each point goes to the weighted mean of where its joints take it."""
        posed, total = np.zeros(points.shape), np.zeros((len(points), 1))
        for accessors in influences:
            numbers, weights = (self._asset.array(accessor, "VEC4").T for accessor in accessors)
            for joint, weight in zip(numbers, weights[:, :, None], strict=True):
                self._file.cancel.raise_if_cancelled()
                # Unlike a matrix product, this rounds equal points alike, and so opens no seam.
                moved = sum(
                    (joints[joint, :3, axis] * points[:, [axis]] for axis in range(3)), joints[joint, :3, 3]
                )
                posed += weight * moved
                total += weight
        return np.divide(posed, total, out=points.astype(float), where=total != 0)

    def _faces(self, primitive: Json, mode: int, vertex_count: int) -> Array:
        count = self._asset.count(primitive["indices"]) if "indices" in primitive else vertex_count
        self._count_triangles(count // 3 if mode == _TRIANGLES else max(0, count - 2))
        if "indices" not in primitive:
            indices = np.arange(count, dtype=np.uint32)
        elif (indices := self._asset.array(primitive["indices"], "SCALAR").ravel()).dtype.kind == "f":
            raise InputError("A mesh's indices are not whole numbers.")
        require_indices_within(indices, vertex_count)
        if mode == _STRIP:
            return strip_faces(indices)
        if mode == _FAN:
            return np.stack([np.repeat(indices[:1], len(indices[2:])), indices[1:-1], indices[2:]], axis=1)
        if count % 3:
            raise InputError(f"A mesh has {count:,} corners, which is not a whole number of triangles.")
        return indices.reshape(-1, 3)

    def _count_triangles(self, count: int) -> None:
        """Many primitives can name the same data, so a small file can ask for any amount of memory."""
        self._triangles_read += count
        require_triangles_within(self._triangles_read)


def _influences(attributes: Json) -> tuple[tuple[int, int], ...]:
    """The accessors of joints and of their weights. Each pair has four for a vertex."""
    sets = takewhile(lambda number: f"JOINTS_{number}" in attributes, range(len(attributes)))
    return tuple((attributes[f"JOINTS_{number}"], attributes[f"WEIGHTS_{number}"]) for number in sets)


def _matrix_of(node: Json) -> Array:
    """(1, 4, 4)"""
    if "matrix" in node:
        matrix = np.array(node["matrix"], float).reshape(1, 4, 4).transpose(0, 2, 1)
        matrix[:, 3] = (0, 0, 0, 1)
        return matrix
    names = (name for name in ("translation", "rotation", "scale") if name in node)
    return _composed(1, **{name: np.array([node[name]], float) for name in names})


def _composed(
    count: int, translation: Array | None = None, rotation: Array | None = None, scale: Array | None = None
) -> Array:
    """`count` matrices that scale, then turn by a quaternion, then move."""
    matrices = np.tile(np.eye(4), (count, 1, 1))
    if rotation is not None:
        x, y, z, w = rotation.astype(float).T
        terms = [
            [-y * y - z * z, x * y - z * w, x * z + y * w],
            [x * y + z * w, -x * x - z * z, y * z - x * w],
            [x * z - y * w, y * z + x * w, -x * x - y * y],
        ]
        matrices[:, :3, :3] += (2 * np.array(terms) / (x * x + y * y + z * z + w * w)).transpose(2, 0, 1)
    if scale is not None:
        matrices[:, :3, :3] *= scale[:, None, :]
    if translation is not None:
        matrices[:, :3, 3] = translation
    return matrices
