"""Follows the contributor's recipe for a step in a copy of the code, changes nothing else, and uses it."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.app.parts import block_with_hole, save
from tests.app.tables.test_added_rows import insert

ROOT = Path(__file__).parents[3]
USE = """
import json, time
from pathlib import Path
from PySide6.QtWidgets import QApplication
from app.cli import main
from app.job import run
from app.projects import read_project
from app.projects.overrides import Overrides
from app.ui.main import open_window, start_application

assert main("slice part.stl --engine cpu --layer-height 1 --ceiling 1 -o p.layerscope".split()) == 0
assert main("slice part.stl --engine cpu --layer-height 1 --ceiling 1".split()) == 0
start_application(only_a_picture=True)
window = open_window([Path("p.layerscope")], Overrides(), None)
window.show()
shown = [run(read_project("p.layerscope")).problems]
for edit in (lambda: None, lambda: window.settings.fields["ceiling"].setValue(9), window.document.edit.undo):
    edit()
    while not window.settled:
        QApplication.processEvents()
        time.sleep(0.005)
    shown.append([window.document.problems.table.records(), "Too&nbsp;high" in window.views.legend.text()])
assert len(window.document.runs.recent) == 1, "The setting is no input of the slice."
window.close()
print(json.dumps(shown))
"""


def test_a_step_is_one_folder_and_its_rows(tmp_path):
    recipe = (ROOT / "docs/contributing.md").read_text("utf-8").split("## Adding a step")[1].split("\n## ")[0]
    setting, kind, step = (
        row.replace("\\|", "|") for row in re.findall(r"^\| `(.+?)`", recipe, re.MULTILINE)[:3]
    )
    for package in ("app", "gpu_pipeline"):
        shutil.copytree(ROOT / package, tmp_path / package)
    (tmp_path / "app/ceiling").mkdir()
    (tmp_path / "app/ceiling/__init__.py").write_text(recipe.split("```python\n")[1].split("```")[0])
    insert(tmp_path / "gpu_pipeline/model/settings.py", "    def __post_init__", f"    {setting}\n\n")
    insert(tmp_path / "app/problems/kinds.py", "    TRAP: Kind(", f"    {kind}\n")
    insert(tmp_path / "app/job/steps.py", "    printers.LAYOUT,", f"    {step}\n")
    insert(tmp_path / "app/job/steps.py", "from app.job import", "from app import ceiling\n")
    save(block_with_hole(), tmp_path / "part.stl")

    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)]), "PYTHONUTF8": "1"}
    done = subprocess.run(
        [sys.executable, "-c", USE], cwd=tmp_path, env=env, capture_output=True, encoding="utf-8", timeout=300
    )
    assert done.returncode == 0, done.stderr
    assert "Too high, 3 layers: layers 2-4" in done.stdout
    found = [{"kind": "too_high", "first": 1, "last": 3, "worst": 1, "amount": 3, "place": [10, 5, 1.5]}]
    assert json.loads(done.stdout.splitlines()[-1]) == [found, [found, True], [[], False], [found, True]]
