import numpy as np
import pytest

from gpu_pipeline.model.mesh_arrays import transform_points


def random_matrices(random, count):
    matrices = random.normal(size=(count, 4, 4))
    matrices[:, 3] = [0, 0, 0, 1]
    return matrices


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_point_is_rounded_as_in_plain_arithmetic_wherever_its_row_is(dtype):
    random = np.random.default_rng(1)
    (matrix,), distinct = random_matrices(random, 1), random.normal(size=(50, 3)).astype(dtype)
    expected = [
        [a * x + b * y + c * z + shift for a, b, c, shift in matrix[:3].tolist()]
        for x, y, z in distinct.tolist()
    ]
    rows = random.integers(len(distinct), size=40_003)
    assert np.array_equal(transform_points(distinct[rows], matrix), np.array(expected)[rows])


def test_several_matrices_give_a_copy_each_in_the_array_that_is_given():
    random = np.random.default_rng(2)
    matrices, points, out = random_matrices(random, 5), random.normal(size=(7, 3)), np.zeros((5, 7, 3))
    transform_points(points, matrices, out)
    for copy, matrix in zip(out, matrices, strict=True):
        assert copy == pytest.approx(points @ matrix[:3, :3].T + matrix[:3, 3])
