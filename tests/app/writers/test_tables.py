import csv
import json

from app.writers import ExportOptions, export
from app.writers.report import layer_record, report_head
from tests.app.writers.bracket import AREAS, RINGS, bracket, canonical


def test_json_is_the_report_with_rings(stack, tmp_path):
    report = report_head(stack, warnings=['Köln "]}'], load_ms=1.5)
    report["layers"] = [layer_record(layer) for layer in stack]
    written = json.loads(export(stack, tmp_path / "part.json", report=report).path.read_text())
    assert [canonical(layer.pop("rings")) for layer in written["layers"]] == list(map(canonical, RINGS))
    assert written == report | {"problems": []}


def test_a_json_range_keeps_the_indices(stack, tmp_path):
    path = export(stack, tmp_path / "part.json", ExportOptions(layers=range(2, 4))).path
    assert [layer["index"] for layer in json.loads(path.read_text())["layers"]] == [2, 3]


def rows_of(stack, folder):
    with export(stack, folder / "part.csv").path.open(newline="") as stream:
        return list(csv.DictReader(stream))


def test_csv_has_a_row_for_each_layer(stack, tmp_path):
    rows = rows_of(stack, tmp_path)
    assert [float(row["area"]) for row in rows] == AREAS
    assert rows[0] == {
        "layer": "1",
        "z": "0.5",
        "thickness": "1.0",
        "area": "336.125",
        "perimeter": "136.125",
        "outers": "2",
        "holes": "1",
        "source": "cpu",
        "reason": "",
        "bridged_gaps": "0",
    }


def test_csv_gains_the_checks(sliced, tmp_path):
    rows = rows_of(sliced(bracket(), check=True), tmp_path)
    assert [(int(row["islands"]), float(row["overhang_area"])) for row in rows] == [(0, 0)] * 3 + [(1, 90)]
