from itertools import combinations

from PySide6.QtGui import QPainter, QPicture
from PySide6.QtWidgets import QGraphicsSimpleTextItem


def test_crowded_stages_give_way_to_the_longest(launch, frame):
    user = launch(frame)
    bars, runs = user.open_chart().bars, user.document.runs
    for number in range(24):
        runs.add_stage(runs.recent[-1], f"stage {number}", 1e4 * 1.2**number)
    user.look(bars)
    picture = QPicture()
    with QPainter(picture) as painter:
        drawn = bars.plot.getAxis("bottom").generateDrawSpecs(painter)[2]
    *names, others = [text.strip() for *_, text in drawn]
    assert names == bars.stages[-len(names) :] and others == f"+{len(bars.stages) - len(names)}"
    assert "stage 0: 10.00 s" in bars.toolTip()
    width = bars.fontMetrics().horizontalAdvance
    for line in (drawn[::2], drawn[1::2]):
        for (one, _, first), (other, _, second) in combinations(line, 2):
            halves = 0.85 * (width(first.strip()) + width(second.strip())) / 2
            assert other.center().x() - one.center().x() > halves
    figures = [item for item in bars.plot.items if isinstance(item, QGraphicsSimpleTextItem)]
    spans = [(item.x() - item.boundingRect().width() / 2, item.boundingRect().width()) for item in figures]
    ends = [end for left, wide in spans for end in (left, left + wide)]
    assert len(figures) == len(names) and ends == sorted(ends) and ends[-1] <= bars.width()
