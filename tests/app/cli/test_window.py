from pathlib import Path

import pytest

from app.projects.overrides import Overrides


@pytest.fixture
def calls(monkeypatch):
    seen = []
    monkeypatch.setattr("app.ui.main.run_window", lambda *given, **named: seen.append((*given, named)) or 7)
    return seen


def test_the_window_is_given_only_what_was_typed(layerscope, calls):
    assert layerscope("").status == 7
    layerscope(
        "part.stl --layer-height 0.2 --check --offset 0 --no-repair --fill-holes --plate 2 --screenshot a.png"
    )
    typed = Overrides(
        {"layer_height": 0.2, "check": True, "offset": 0}, repair=False, fill_holes=True, plate=2
    )
    assert calls == [
        ([], Overrides(), {"screenshot": None}),
        ([Path("part.stl")], typed, {"screenshot": Path("a.png")}),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("slize part.stl", "no file or command named slize"),
        ("--check slice part.stl", "must come first"),
        ("missing.stl", "no file named missing.stl"),
        ("part.stl --scale 0", "scale"),
        ("part.stl --json", "layerscope slice"),
        ("--screenshot part.stl", "must end in .png"),
        ("--screenshot nowhere/a.png", "no folder"),
    ],
)
def test_bad_input_opens_no_window(layerscope, calls, arguments, message):
    assert message in layerscope(arguments).refusal
    assert calls == []
