from PySide6.QtCore import Qt

from tests.app.readers.files import bambu_plates, box


def test_a_project_s_objects_are_listed_by_name_and_its_plates_can_be_switched(launch, tmp_path, frame):
    plates = {"<b>nut</b>": box(10), "bolt": box((5, 5, 10), (20, 0, 0))}, {"lid": box(20, (300, 0, 0))}
    (tmp_path / "two.3mf").write_bytes(bambu_plates(*plates))
    user = launch(tmp_path / "two.3mf")
    models = user.window.models

    def seen():
        user.settle()
        return [models.list.item(row).text() for row in range(models.list.count())], user.stack[0].area

    assert (seen(), user.window.windowTitle()) == ((["<b>nut</b>", "bolt"], 125), "two.3mf – Layerscope")
    assert "&lt;b&gt;" in models.list.item(0).toolTip()
    models.list.item(0).setCheckState(Qt.CheckState.Unchecked)
    assert seen()[1] == 25
    models.plates.setCurrentIndex(1)
    assert (seen(), models.plates.currentText()) == ((["lid"], 400), "Plate 2 of 2")
    user.press(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert (seen()[1], models.plates.currentText()) == (25, "Plate 1 of 2")
    user.window.files.open([frame])
    user.settle()
    assert not models.plates.isVisible()
