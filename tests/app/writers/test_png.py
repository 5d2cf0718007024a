import io
import zipfile

import numpy as np
import pytest
from PIL import Image

from app.writers import ExportOptions, export
from app.writers.png import png_file
from gpu_pipeline import InputError, Screen
from tests.app.writers.bracket import AREAS


def test_masks_have_each_layers_area_on_one_frame(stack, tmp_path):
    result = export(stack, tmp_path / "masks", ExportOptions(format="png", pixel_size=0.07))
    assert [file.name for file in result.files] == [f"layer-000{number}.png" for number in (1, 2, 3, 4)]
    for file, area in zip(result.files, AREAS, strict=True):
        with Image.open(file) as image:
            assert (image.mode, image.size) == ("L", (429, 286))
            assert image.info["dpi"] == pytest.approx((25.4 / 0.07,) * 2, rel=1e-4)
            assert np.array(image).sum() / 255 * 0.07**2 == pytest.approx(area, abs=0.1)


def test_a_hard_mask_is_the_layer_seen_from_above(stack, tmp_path):
    options = ExportOptions(pixel_size=1, antialias=False, layers=range(1))
    wanted = np.zeros((20, 30), np.uint8)
    wanted[10:] = wanted[:, :8] = 255
    wanted[12:18, 18:26] = 0
    wanted[14:16, 20:22] = 255
    assert export(stack, tmp_path / "one.png", options).files == (tmp_path / "one.png",)
    with Image.open(tmp_path / "one.png") as image:
        assert np.array_equal(image, wanted)
        assert (image.text["layerscope:left"], image.text["layerscope:top"]) == ("100.0", "-20.0")


def test_a_zip_of_masks_is_centred_on_the_screen(stack, tmp_path):
    export(stack, tmp_path / "masks.zip", ExportOptions(pixel_size=0.5, image_size=(100, 60)))
    with (
        zipfile.ZipFile(tmp_path / "masks.zip") as archive,
        Image.open(archive.open("layer-0001.png")) as image,
    ):
        assert len(archive.namelist()) == 4
        assert (image.size, image.getbbox()) == ((100, 60), (20, 10, 80, 50))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"image_size": (599, 400)}, "needs 600 × 400 pixels"),
        ({"pixel_size": 1e-6}, "limit"),
        ({"pixel_size": 1e-320}, "limit"),
        ({"pixel_size": 0}, "pixel size"),
        ({"pixel_size": float("nan")}, "pixel size"),
        ({"image_size": (0, 5)}, "image size"),
    ],
)
def test_impossible_masks_are_refused(stack, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        export(stack, tmp_path / "masks.zip", ExportOptions(**options))
    assert not any(tmp_path.iterdir())


def test_a_mask_is_wrapped_as_a_png_with_oblong_pixels(stack):
    screen = Screen(pixels=(70, 50), pitch=(0.3, 0.7), point=(115, -30), across="+y", down="-x")
    runs, stream = (next(stack.masks(screen, code)) for code in ("runs", "zlib"))
    data = png_file(stream, screen, {"note": "a bracket"})
    Image.open(io.BytesIO(data)).verify()
    with Image.open(io.BytesIO(data)) as image:
        assert np.array_equal(image, np.repeat(*runs.runs[::-1]).reshape(50, 70))
        assert image.info["dpi"] == pytest.approx((25.4 / 0.3, 25.4 / 0.7), rel=1e-3)
        assert image.text == {"note": "a bracket"}
