import random
import threading

import pytest
from PySide6.QtCore import Qt

from app.document.preferences import Preferences
from gpu_pipeline import Slicer
from tests.pictures import matches
from viewer.scene.palette import DARK


@pytest.fixture
def endless_slice(monkeypatch):
    """From when this is called, slices run until they are cancelled."""
    started = threading.Event()

    def until_cancelled(self, model, settings, progress, cancel):
        progress(0.25)
        started.set()
        while True:
            cancel.raise_if_cancelled()
            threading.Event().wait(0.005)

    def arm():
        monkeypatch.setattr(Slicer, "slice_groups", until_cancelled)
        return started

    return arm


def test_after_200_rapid_changes_and_cancels_the_picture_is_that_of_the_last(launch, frame):
    user = launch(frame, engine="gpu")
    fields, chance = user.window.settings.fields, random.Random(7)
    user.document.cursor.go_to_height(2.5)
    before = user.look(user.window.views.layer)
    for _ in range(200):
        match chance.randrange(4):
            case 0:
                fields["layer_height"].setValue(chance.choice([0.1, 0.25, 0.5, 2]))
            case 1:
                fields["fill"].setCurrentIndex(chance.randrange(4))
            case 2:
                fields["offset"].setValue(chance.choice([-0.2, 0, 0.3]))
            case 3:
                user.press(Qt.Key.Key_Escape)
        user.qtbot.wait(chance.choice([0, 0, 1, 15]))
    fields["fill"].setCurrentIndex(0)
    fields["offset"].setValue(0)
    fields["layer_height"].setValue(1)
    assert (user.look(user.window.views.layer) == before).all()
    assert (user.stack.engine, user.stack.volume, user.document.stale) == ("gpu", 1728, False)


def test_escape_cancels_and_the_last_picture_stays_marked_stale(launch, frame, endless_slice):
    user = launch(frame)
    window, started = user.window, endless_slice()
    user.type_into(window.settings.fields["layer_height"], "0.5")
    user.wait_until(started.is_set)
    user.wait_until(lambda: window.status.progress.value() == 250)
    assert window.commands["cancel"].isVisible() and not window.commands["slice"].isVisible()
    user.press(Qt.Key.Key_Escape)
    assert not matches(user.look(window.views.layer), DARK["cpu"]).any(), "it is dimmed"
    assert (
        window.views.layer.stale_badge.isVisible()
        and matches(window.views.layer.picture.pixels, DARK["cpu"]).any()
    )
    assert len(user.stack) == 8 and window.commands["slice"].isVisible()


def test_closing_mid_slice_ends_every_thread(launch, frame, endless_slice):
    started = endless_slice()
    user = launch(frame, wait=False)
    user.wait_until(started.is_set)
    user.window.close()
    names = ("reading", "slicing", "drawing", "inspecting", "starting")
    assert not [thread for thread in threading.enumerate() if thread.name.startswith(names)]


def test_with_no_adapter_to_draw_with_it_says_what_to_install_and_still_slices(launch, frame, monkeypatch):
    def no_adapter(*_, **__):
        raise RuntimeError("Request adapter failed")

    monkeypatch.setattr("wgpu.get_default_device", no_adapter)
    user = launch(frame)
    for area in (user.window.views.model, user.window.views.layer):
        assert area.message.isVisible() and "no graphics adapter" in area.message.text()
    user.press(Qt.Key.Key_Home)
    assert user.window.inspector.layer["Area"] == "416.00 mm²" and user.window.commands["export"].isEnabled()
    user.settle()
    assert user.draw_failures and user.window.inspector.mesh["Open edges"] == "0"
    user.draw_failures.clear()


@pytest.mark.parametrize("content", [b"\x00\x01 not settings", b'{"version": 1, "settings": {"fill": 7}}'])
def test_damaged_saved_settings_are_named_kept_and_replaced_by_the_defaults(launch, frame, tmp_path, content):
    saved_at = tmp_path / "window.json"
    saved_at.write_bytes(content)
    user = launch(frame, saved_at=saved_at)
    assert "The defaults are used" in user.document.notices.texts("warning")[0] and user.stack.volume == 1728
    user.window.close()
    assert (tmp_path / "window.unreadable.json").read_bytes() == content
    assert Preferences.load(saved_at).recent == [str(frame)]


def test_a_damaged_saved_layout_gives_the_usual_one(launch, frame, tmp_path):
    Preferences(layout={"geometry": "é?", "panels": "AAAA/w==", "views": "x"}).save(tmp_path / "window.json")
    user = launch(frame, saved_at=tmp_path / "window.json")
    assert [dock.isVisible() for dock in user.window.docks.panels.values()] == [True, True, True, False]
    assert user.window.views.layer.picture is not None
