import pytest

from gpu_pipeline import Settings, Slicer
from tests.pictures import as_mesh
from viewer.scene import Scene
from viewer.scene.surface import Surface, drawing_budget
from viewer.views.model_view import ModelView


@pytest.fixture(scope="module")
def slicer():
    with Slicer() as slicer:
        yield slicer


@pytest.fixture(scope="module")
def view():
    view = ModelView()
    yield view
    view.close()


@pytest.fixture(scope="module")
def scene_of(slicer):
    def make(model, index, **settings):
        solid = as_mesh(*model) if isinstance(model, list) else model
        stack = slicer.slice(solid, Settings(**{"layer_height": 1, **settings}))
        assert stack.engine == "gpu"
        return Scene(stack, Surface.of(solid, stack.transform, drawing_budget()), index)

    return make
