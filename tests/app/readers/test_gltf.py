import socket

import numpy as np
import pytest
import trimesh

from app.readers import read_model
from tests.app.readers.files import BOX_VOLUME, Gltf, box, together, volume


@pytest.fixture
def gltf():
    return Gltf(*box())


def assert_boxes(model, count=1, warnings=0):
    assert volume(model.solid) == pytest.approx(count * BOX_VOLUME, rel=1e-5)
    assert len(model.warnings) == warnings


def test_metres_and_y_up_in_a_scene_written_by_trimesh(tmp_path):
    scene = trimesh.Scene()
    move = trimesh.transformations.translation_matrix([1, 2, 3])
    scene.add_geometry(trimesh.creation.box([0.01, 0.02, 0.04]), transform=move)
    scene.export(tmp_path / "a.glb")
    bounds = read_model(tmp_path / "a.glb").solid.bounds
    assert bounds == pytest.approx(np.array([[995, -3020, 1990], [1005, -2980, 2010]]))


def test_a_node_scales_then_turns_then_moves_and_may_mirror(read, gltf):
    quarter_about_y = [0, np.sqrt(0.5), 0, np.sqrt(0.5)]
    gltf.node |= {"scale": [-2, 1, 1], "rotation": quarter_about_y, "translation": [1, 0, 0]}
    gltf.json["nodes"].append({"children": [0], "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 2, 0, 1]})
    gltf.json["scenes"] = [{"nodes": [1]}]
    model = read("a.glb", gltf.glb())
    assert_boxes(model, 2)
    assert model.solid.bounds == pytest.approx(np.array([[980, -21, 2000], [1000, 0, 2030]]), abs=1e-4)


def test_instances_and_shared_meshes(read, gltf):
    moves = gltf.add(np.array([[0, 0, 0], [1, 0, 0], [2, 0, 0]], "<f4"))
    gltf.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": moves}}}
    gltf.json["nodes"].append({"mesh": 0, "translation": [0, 1, 0]})
    del gltf.json["scenes"]
    model = read("a.glb", gltf.glb())
    assert_boxes(model, 4)
    assert model.solid.bounds[1] == pytest.approx([2010.5, 20, 1030])


def test_strips_and_fans_make_one_shell(read, gltf):
    pieces = [(5, [1, 0, 5, 4, 7, 6, 3, 2, 1, 0]), (6, [0, 2, 6, 4]), (6, [1, 5, 7, 3])]
    gltf.json["meshes"][0]["primitives"] = [
        gltf.primitive | {"mode": mode, "indices": gltf.add(np.array(indices, "u1"))}
        for mode, indices in pieces
    ]
    assert_boxes(read("a.glb", gltf.glb()))


def test_interleaved_quantized_positions(read, gltf):
    padded = np.zeros((8, 4), "<u2")
    padded[:, :3] = box(65535)[0]
    position = gltf.primitive["attributes"]["POSITION"] = gltf.add(padded)
    gltf.json["accessors"][position] |= {"type": "VEC3", "normalized": True}
    gltf.json["bufferViews"][position]["byteStride"] = 8
    gltf.node["scale"] = [0.0105, 0.02, 0.03]
    gltf.json["extensionsRequired"] = ["KHR_mesh_quantization"]
    assert_boxes(read("a.glb", gltf.glb()))


def test_a_sparse_morph_target_with_a_default_weight(read, gltf):
    rows, lifts = gltf.add(np.array([1, 3, 5, 7], "u1")), gltf.add(np.array([[0, 0.06, 0]] * 4, "<f4"))
    sparse = {
        "count": 4,
        "indices": {"bufferView": rows, "componentType": 5121},
        "values": {"bufferView": lifts},
    }
    gltf.json["accessors"].append({"componentType": 5126, "count": 8, "type": "VEC3", "sparse": sparse})
    gltf.primitive["targets"] = [{"POSITION": len(gltf.json["accessors"]) - 1}]
    gltf.json["meshes"][0]["weights"] = [0.5]
    assert_boxes(read("a.glb", gltf.glb()), 2)


def test_long_data_with_escaped_slashes(read):
    assert_boxes(read("a.gltf", Gltf(*together(*[box()] * 1024)).text().replace(b"/", b"\\/")), 1024)


def test_millimetres_written_as_metres_are_suspected(read):
    (warning,) = read("a.glb", Gltf(*box(50_000)).glb()).warnings
    assert "50.0 m" in warning
    assert "0.001" in warning


def test_a_primitive_without_positions_is_passed_over(read, gltf):
    gltf.json["meshes"][0]["primitives"].append({"attributes": {}})
    assert_boxes(read("a.glb", gltf.glb()), warnings=1)


def test_bytes_past_the_declared_length_are_said(read, gltf):
    assert_boxes(read("a.glb", gltf.glb() + b"\r\n"), warnings=1)


def test_data_beside_the_model(read, refusal, gltf, tmp_path):
    assert "missing" in refusal("a.gltf", gltf.text("my%20data.bin"))
    (tmp_path / "my data.bin").write_bytes(gltf.data)
    assert_boxes(read("a.gltf", gltf.text("my%20data.bin")))
    (tmp_path / "my data.bin").write_bytes(gltf.data[:-4])
    assert "cut off" in refusal("a.gltf", gltf.text("my%20data.bin"))


def test_data_elsewhere_is_never_opened(refusal, gltf, tmp_path):
    (tmp_path / "a.bin").write_bytes(gltf.data)
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.bin"
        for uri in (address, str(tmp_path / "a.bin"), f"/{tmp_path}/a.bin", f"../{tmp_path.name}/a.bin"):
            assert "never network addresses" in refusal("a.gltf", gltf.text(uri))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_draco_is_named_unless_there_is_a_plain_copy(read, refusal, gltf):
    gltf.primitive["extensions"] = {"KHR_draco_mesh_compression": {"bufferView": 0}}
    assert_boxes(read("a.glb", gltf.glb()))
    del gltf.json["accessors"][0]["bufferView"]
    assert "Draco" in refusal("a.glb", gltf.glb())


def test_meshopt_is_named(refusal, gltf):
    gltf.json["buffers"] = [{"byteLength": 4}, {"byteLength": 400}]
    gltf.json["bufferViews"][0] |= {"buffer": 1, "extensions": {"EXT_meshopt_compression": {}}}
    assert "meshopt" in refusal("a.glb", gltf.glb())


def test_points_are_named(read, refusal, gltf):
    gltf.json["meshes"][0]["primitives"].append(gltf.primitive | {"mode": 0})
    assert read("a.glb", gltf.glb()).warnings == ("Left out point clouds, which cannot be sliced.",)
    gltf.primitive["mode"] = 0
    assert "point clouds" in refusal("a.glb", gltf.glb())


def test_a_hidden_node_adds_no_size(read, gltf):
    gltf.json["nodes"].append({"mesh": 0, "scale": [0, 0, 0], "translation": [0, -1, 0]})
    gltf.json["scenes"] = [{"nodes": [0, 1]}]
    model = read("a.glb", gltf.glb())
    assert model.solid.bounds[0, 2] == 0
    assert "scaled to nothing" in model.warnings[0]


def test_nodes_that_never_end(refusal, gltf):
    gltf.node["children"] = [0]
    assert "cycle" in refusal("a.glb", gltf.glb())
    gltf.json["nodes"] = [{"children": [index + 1] * 2} for index in range(40)] + [{"mesh": 0}]
    assert "limit of 50,000,000" in refusal("a.glb", gltf.glb())


def test_counts_past_the_limit(refusal, gltf):
    gltf.json["accessors"][1]["count"] = 12_000_000_000
    assert "limit of 50,000,000" in refusal("a.glb", gltf.glb())


def with_skeleton(gltf, **second_joint):
    """The box's top follows the second joint, a child of the first that was bound 30 mm up."""
    is_top = box()[0][:, 2] > 0
    weights = np.zeros((8, 4), "u1")
    weights[np.arange(8), is_top.astype(int)] = 255
    gltf.primitive["attributes"] |= {
        "JOINTS_0": gltf.add(np.tile(np.array([0, 1, 0, 0], "u1"), (8, 1))),
        "WEIGHTS_0": gltf.add(weights),
    }
    gltf.json["accessors"][-1]["normalized"] = True
    inverses = np.tile(np.eye(4, dtype="<f4").ravel(), (2, 1))
    inverses[1, 13] = -0.03
    gltf.json["skins"] = [{"joints": [1, 2], "inverseBindMatrices": gltf.add(inverses)}]
    gltf.json["accessors"][-1]["type"] = "MAT4"
    gltf.node["skin"] = 0
    gltf.json["nodes"] += [{"children": [2], "translation": [1, 0, 0]}, second_joint]
    gltf.json["scenes"] = [{"nodes": [0, 1]}]
    return gltf


def test_a_skeleton_poses_its_mesh_whatever_the_mesh_s_own_node_says(read, gltf):
    gltf.node["scale"] = [5, 5, 5]
    model = read("a.glb", with_skeleton(gltf, translation=[0.005, 0.06, 0]).glb())
    assert_boxes(model, 2)
    assert model.solid.bounds == pytest.approx(np.array([[1000, 0, 0], [1015.5, 20, 60]]), abs=1e-4)


def test_a_damaged_skeleton_is_refused(refusal, gltf):
    with_skeleton(gltf, children=[1]).json["scenes"] = [{"nodes": [0]}]
    assert "skeleton is nested" in refusal("a.glb", gltf.glb())
    gltf.json["nodes"][2], gltf.json["skins"][0]["joints"] = {}, [1]
    assert "not valid glTF" in refusal("a.glb", gltf.glb())
