"""An orientation's figures, as the window and the summary put them."""

from app.orienting.ranking import Figures
from app.wording import counted


def figure_texts(figures: Figures) -> dict[str, str]:
    return {
        "Overhang": _area(figures.overhang_area),
        "Islands": f"{figures.islands:,}",
        "On the bed": _area(figures.contact_area),
        "Height": f"{figures.height:,.1f} mm",
    }


def figures_sentence(figures: Figures) -> str:
    texts = figure_texts(figures)
    sentence = (
        f"{texts['Overhang']} of overhang, {counted(figures.islands, 'island')}, "
        f"{texts['On the bed']} on the bed, {texts['Height']} high"
    )
    return sentence if figures.stands else f"{sentence}; may tip over"


def _area(mm2: float) -> str:
    return f"{mm2:,.0f} mm²" if mm2 >= 10 else f"{mm2:.2g} mm²"
