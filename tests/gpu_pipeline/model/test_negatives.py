import trimesh

from gpu_pipeline import Assembly, Mesh, toolkit


def test_every_mesh_at_any_depth_is_either_material_or_negative():
    cube = trimesh.creation.box()
    body, pocket, other, cutter, its_notch = (Mesh(cube.vertices + shift, cube.faces) for shift in range(5))
    whole = Assembly([Assembly([body], [pocket]), other], [Assembly([cutter], [its_notch])])
    assert list(whole.meshes()) == [body, other]
    assert list(toolkit.negative_meshes(whole)) == [pocket, cutter, its_notch]
