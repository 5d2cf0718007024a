from dataclasses import replace

from app.job.running import Job
from app.job.slicing import SLICE
from app.job.tracing import part_key_of
from app.projects import project_of
from gpu_pipeline import Slicer
from tests.app.parts import prism, rectangle, save


def test_each_segment_leads_to_its_part(tmp_path):
    paths = [tmp_path / f"{number}.stl" for number in range(4)]
    for number, path in enumerate(paths):
        save(prism(rectangle(10 * number, 0, 10 * number + 5, 5), 0, 2), path)
    project = project_of(paths)
    _, own, _, negative = project.parts
    project = project.with_parts(replace(own, fill="evenodd"), replace(negative, negative=True))
    with Slicer() as slicer:
        sliced = Job(project, slicer).get(SLICE)
        trace = slicer.trace(sliced.stack, 3)
    found = {
        (int(x // 10), part_key_of(sliced, union.source(number)))
        for union in trace.unions
        if union.kind == "cut"
        for number, x in enumerate(trace.to_mm(union.rounds[0].segments)[:, 0, 0])
    }
    assert found == set(enumerate(part.key for part in project.parts))
