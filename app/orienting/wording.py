"""An orientation's figures, as the window and the summary put them."""

from app.orienting.ranking import Figures
from app.wording import counted


def figure_texts(figures: Figures) -> dict[str, str]:
    islands = {"Islands": f"{figures.islands:,}"}
    if figures.cup_volume is None:
        faults = {"Overhang": _area(figures.overhang_area), **islands}
    else:
        cups = (
            f"{figures.cup_volume:,.0f} mm³" if figures.cup_volume >= 10 else f"{figures.cup_volume:.2g} mm³"
        )
        faults = {**islands, "Cups": cups, "Largest layer": _area(figures.largest_layer)}
    return {
        **faults,
        "On the bed": _area(figures.contact_area),
        "Height": f"{figures.height:,.1f} mm",
    }


def figures_sentence(figures: Figures) -> str:
    texts = figure_texts(figures)
    faults = counted(figures.islands, "island")
    if figures.cup_volume is None:
        faults = f"{texts['Overhang']} of overhang, {faults}"
    else:
        faults += f", {texts['Cups']} of cups, at most {texts['Largest layer']} a layer"
    sentence = f"{faults}, {texts['On the bed']} on the bed, {texts['Height']} high"
    return f"{sentence}; may tip over" if may_tip(figures) else sentence


def may_tip(figures: Figures) -> bool:
    """A resin part hangs."""
    return not figures.stands and figures.cup_volume is None


def _area(mm2: float) -> str:
    return f"{mm2:,.0f} mm²" if mm2 >= 10 else f"{mm2:.2g} mm²"
