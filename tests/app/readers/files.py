"""Writes small models in every format, without the code under test."""

import base64
import io
import json
import struct
import zipfile
from xml.sax.saxutils import quoteattr

import numpy as np

CUBE_VERTICES = np.array([(x, y, z) for x in (0, 1) for y in (0, 1) for z in (0, 1)], float)
CUBE_QUADS = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
CUBE_FACES = np.array([face for a, b, c, d in CUBE_QUADS for face in ((a, b, c), (a, c, d))])
CORE = "http://schemas.microsoft.com/3dmanufacturing/core/2015/02"
PRODUCTION = "http://schemas.microsoft.com/3dmanufacturing/production/2015/06"


def box(size=(10.5, 20, 30), corner=(0, 0, 0)):
    return CUBE_VERTICES * size + corner, CUBE_FACES.copy()


BOX_VOLUME = 10.5 * 20 * 30


def together(*shapes):
    firsts = np.cumsum([0, *(len(vertices) for vertices, _ in shapes)])
    faces = [faces + first for (_, faces), first in zip(shapes, firsts, strict=False)]
    return np.concatenate([vertices for vertices, _ in shapes]), np.concatenate(faces)


def many_boxes(count):
    return together(*(box(corner=(11.25 * index, 0, 0)) for index in range(count)))


def turned(shape, which=slice(None)):
    vertices, faces = shape[0], shape[1].copy()
    faces[which] = faces[which, ::-1]
    return vertices, faces


def unwelded(shape):
    vertices, faces = shape
    return vertices[faces].reshape(-1, 3), np.arange(faces.size).reshape(-1, 3)


def volume(mesh):
    a, b, c = mesh.vertices[mesh.faces.T].astype(float) - mesh.bounds[0]
    return (np.cross(a, b) * c).sum() / 6


def area(mesh):
    a, b, c = mesh.vertices[mesh.faces.T].astype(float)
    return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2


def spaced(values):
    return " ".join(map(str, values))


def binary_stl(vertices, faces, *, count=None, header=b""):
    records = b"".join(struct.pack("<12fH", 0, 0, 0, *vertices[face].flat, 0) for face in faces)
    return header.ljust(80) + struct.pack("<I", len(faces) if count is None else count) + records


def text_stl(vertices, faces, name="part"):
    lines = [f"solid {name}"]
    for face in faces:
        corners = [f"vertex {spaced(vertices[index])}" for index in face]
        lines += ["facet normal 0 0 0", "outer loop", *corners, "endloop", "endfacet"]
    return "\n".join([*lines, f"endsolid {name}", ""]).encode()


def obj(vertices, faces):
    lines = [f"v {spaced(vertex)}" for vertex in vertices] + [
        f"f {spaced(np.add(face, 1))}" for face in faces
    ]
    return "\n".join([*lines, ""]).encode()


def _counted_rows(vertices, faces):
    return "".join(f"{row}\n" for row in [*map(spaced, vertices), *(spaced([len(f), *f]) for f in faces)])


def off(vertices, faces):
    return f"OFF\n{len(vertices)} {len(faces)} 0\n{_counted_rows(vertices, faces)}".encode()


def _ply_header(encoding, vertices, faces):
    return (
        f"ply\nformat {encoding} 1.0\ncomment made up\nelement vertex {len(vertices)}\n"
        "property double x\nproperty double y\nproperty double z\n"
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    )


def text_ply(vertices, faces):
    return (_ply_header("ascii", vertices, faces) + _counted_rows(vertices, faces)).encode()


def binary_ply(vertices, faces, order="<"):
    header = _ply_header("binary_little_endian" if order == "<" else "binary_big_endian", vertices, faces)
    rows = [struct.pack(f"{order}B{len(face)}i", len(face), *face) for face in faces]
    return header.encode() + vertices.astype(f"{order}f8").tobytes() + b"".join(rows)


def mesh_object(object_id, shape, attributes="", extra=""):
    vertices = "\n".join(f'<vertex x="{x}" y="{y}" z="{z}"/>' for x, y, z in shape[0])
    triangles = "\n".join(f'<triangle v1="{a}" v2="{b}" v3="{c}"/>' for a, b, c in shape[1])
    mesh = f"<mesh><vertices>{vertices}</vertices><triangles>{triangles}</triangles>{extra}</mesh>"
    return f'<object id="{object_id}" {attributes}>{mesh}</object>'


def group_object(object_id, *components):
    """Each component is an object's id, or that and its attributes."""
    pairs = [component if isinstance(component, tuple) else (component, "") for component in components]
    body = "".join(f'<component objectid="{child}" {attributes}/>' for child, attributes in pairs)
    return f'<object id="{object_id}"><components>{body}</components></object>'


def model_xml(objects, items='<item objectid="1"/>', attributes=""):
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<model xmlns="{CORE}" xmlns:p="{PRODUCTION}" {attributes}>'
        f"<resources>{objects}</resources><build>{items}</build></model>"
    )


def package(model, parts=(), *, root="3D/3dmodel.model", method=zipfile.ZIP_DEFLATED):
    link = f'<Relationship Target="/{root}" Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/>'
    contents = {"_rels/.rels": f"<Relationships>{link}</Relationships>", root: model, **dict(parts)}
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in contents.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return stream.getvalue()


def threemf(vertices, faces):
    return package(model_xml(mesh_object(1, (vertices, faces))))


def bambu_plates(*plates, beside=(), settings=None):
    """A project. Each plate maps the names of its objects to their shapes, as does `beside`."""
    objects, items, config = "", "", ""
    numbers = iter(range(1, 10**6))
    for plate in (*plates, dict(beside)):
        instances = ""
        for name, shape in plate.items():
            objects += mesh_object(number := next(numbers), shape)
            items += f'<item objectid="{number}"/>'
            config += f'<object id="{number}"><metadata key="name" value={quoteattr(name)}/></object>'
            instances += plate_instance(number)
        config += f"<plate>{instances}</plate>" if any(plate is listed for listed in plates) else ""
    parts = {
        "Metadata/model_settings.config": f"<config>{config}</config>",
        "Metadata/project_settings.config": json.dumps(settings or {}),
    }
    return package(model_xml(objects, items), parts)


def plate_instance(object_id, instance=0):
    pairs = f'<metadata key="object_id" value="{object_id}"/><metadata key="instance_id" value="{instance}"/>'
    return f"<model_instance>{pairs}</model_instance>"


def amf_object(object_id, *volumes, extra=""):
    """Each volume is a shape, or that and its metadata. They share one list of vertices."""
    pairs = [volume if isinstance(volume[1], str) else (volume, "") for volume in volumes]
    vertices, faces = together(*(shape for shape, _ in pairs))
    body = "".join(
        f"<vertex><coordinates><x>{x}</x><y>{y}</y><z>{z}</z></coordinates></vertex>\n"
        for x, y, z in vertices
    )
    body, rows = f"<vertices>{body}</vertices>", iter(faces)
    for shape, metadata in pairs:
        own = [next(rows) for _ in shape[1]]
        triangles = "".join(f"<triangle><v1>{a}</v1><v2>{b}</v2><v3>{c}</v3></triangle>\n" for a, b, c in own)
        body += f"<volume>{metadata}{triangles}</volume>"
    return f'<object id="{object_id}">{extra}<mesh>{body}</mesh></object>'


def amf_xml(body, attributes=""):
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<amf {attributes}>{body}</amf>'.encode()


def amf(vertices, faces):
    return amf_xml(amf_object(1, (vertices, faces)))


def zipped(contents):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in contents.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


class Gltf:
    """Starts as one node with one mesh, which reads back in millimetres as it was given."""

    def __init__(self, vertices, faces):
        self.data = b""
        self.json = {"asset": {"version": "2.0"}, "accessors": [], "bufferViews": []}
        x, y, z = vertices.T / 1000
        position = self.add(np.stack([x, z, -y], axis=1).astype("<f4"))
        self.primitive = {
            "attributes": {"POSITION": position},
            "indices": self.add(faces.ravel().astype("<u4")),
        }
        self.node = {"mesh": 0}
        self.json |= {"meshes": [{"primitives": [self.primitive]}], "nodes": [self.node]}
        self.json |= {"scenes": [{"nodes": [0]}], "scene": 0}

    def add(self, array):
        """Returns the number of both the accessor and its view."""
        views = self.json["bufferViews"]
        views.append({"buffer": 0, "byteOffset": len(self.data), "byteLength": array.nbytes})
        self.data += array.tobytes() + bytes(-array.nbytes % 4)
        component = {"f4": 5126, "u4": 5125, "u2": 5123, "u1": 5121}[array.dtype.str[1:]]
        kind = "SCALAR" if array.ndim == 1 else f"VEC{array.shape[1]}"
        accessor = {
            "bufferView": len(views) - 1,
            "componentType": component,
            "count": len(array),
            "type": kind,
        }
        self.json["accessors"].append(accessor)
        return len(views) - 1

    def text(self, uri=None):
        uri = uri or "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
        return json.dumps(self.json | {"buffers": [{"byteLength": len(self.data), "uri": uri}]}).encode()

    def glb(self):
        text = json.dumps({"buffers": [{"byteLength": len(self.data)}]} | self.json).encode()
        text += b" " * (-len(text) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.data), b"BIN\0")
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body) + len(self.data)) + body + self.data


TEXT_WRITERS = {"text.stl": text_stl, "model.obj": obj, "model.off": off, "text.ply": text_ply}
POLYGON_WRITERS = TEXT_WRITERS | {"binary.ply": binary_ply}
WRITERS = POLYGON_WRITERS | {
    "binary.stl": binary_stl,
    "big-endian.ply": lambda *shape: binary_ply(*shape, order=">"),
    "model.3mf": threemf,
    "model.amf": amf,
    "zipped.amf": lambda *shape: zipped({"other name.amf": amf(*shape)}),
    "model.glb": lambda *shape: Gltf(*shape).glb(),
    "model.gltf": lambda *shape: Gltf(*shape).text(),
}


def write_anew(path, content):
    """For loops. ext4 sends a file that is overwritten to the disk at once, and a new one only later."""
    path.unlink(missing_ok=True)
    path.write_bytes(content)
